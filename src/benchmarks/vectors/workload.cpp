#include "benchmarks/vectors/dot.hpp"
#include "benchmarks/vectors/elementwise.hpp"
#include "kernels/expressions.hpp"

namespace oxbench::benchmarks {
namespace {

template <class Expression, class... Others>
std::unique_ptr<Workload> make_by_name(const Setup& setup, const Formula& formula) {
  if (setup.c.kernel->name == Expression::name)
    return detail::make_workload<Elementwise<Expression>::template On, double, float>(setup,
                                                                                      formula);
  if constexpr (sizeof...(Others) > 0) return make_by_name<Others...>(setup, formula);
  throw std::logic_error("no expression is called " + setup.c.kernel->name);
}

}  // namespace

std::unique_ptr<Workload> make_elementwise(const Setup& setup, const Formula& formula) {
  using namespace kernels;
  return make_by_name<Copy, Scale, Add, Triad, Axpy>(setup, formula);
}

std::unique_ptr<Workload> make_dot(const Setup& setup) {
  return detail::make_workload<Dot, double, float>(setup);
}

}  // namespace oxbench::benchmarks
