#include "workloads/vectors.hpp"

#include <numeric>
#include <optional>

#include "kernels/dot.hpp"
#include "kernels/expressions.hpp"
#include "kernels/fill.hpp"
#include "kernels/transform.hpp"
#include "model/kernel.hpp"
#include "model/stopwatch.hpp"
#include "workloads/inputs.hpp"
#include "workloads/spaces.hpp"
#include "workloads/validation.hpp"
#include "workloads/vendor.hpp"

namespace oxbench {
namespace {

using kernels::Loop;

// What all vector kernels have: this rank's elements of one or two inputs.
template <class Space, class T>
class VectorWorkload : public Workload {
 public:
  Index slice_count() const override { return elements_.size(); }

  void describe(Row& row) const override {
    row.implementation = loop_ == Loop::textbook ? "textbook loop" : "packed loop";
    if (loop_ == Loop::streaming) row.implementation += ", streaming stores";
    if (vendor_) describe_vendor(*vendor_, c_.backend, row);
  }

 protected:
  using Storage = Array<typename Space::memory_space, T>;

  VectorWorkload(const Setup& setup, int inputs)
      : c_(setup.c),
        elements_(part_of(c_.shape.n, setup.team.all.size(), setup.team.all.rank())),
        loop_(c_.variant == Variant::naive ? Loop::textbook : Loop::packed) {
    for (int i = 0; i < inputs; ++i) inputs_.push_back(allocate_vector("oxbench::input"));
  }

  Storage allocate_vector(const char* label) const {
    return allocate<typename Space::memory_space, T>(label, elements_.size());
  }

  void fill_inputs() {
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      kernels::fill(instance<Space>(), loop_, inputs_[i], Input<T>(c_.seed, int(i)),
                    elements_.begin);
    }
  }

  std::vector<Operand> input_operands() const {
    std::vector<Operand> all;
    all.reserve(inputs_.size() + 1);
    for (const Storage& input : inputs_) all.push_back(operand(input, Access::read, 1));
    return all;
  }

  static kernels::Vector<Space, T> cut(const Storage& vector, const Piece& piece) {
    return kernels::Vector<Space, T>(vector.data() + piece.slices.begin, piece.slices.size());
  }

  Case c_;
  Range elements_;
  Loop loop_;
  std::vector<Storage> inputs_;
  std::optional<VendorRoute> vendor_;
};

template <class Space, class T>
class ElementwiseWorkload : public VectorWorkload<Space, T> {
  using Base = VectorWorkload<Space, T>;
  using Base::c_, Base::cut, Base::inputs_, Base::loop_, Base::vendor_;
  using Launcher = void (ElementwiseWorkload::*)(const Piece&);

 public:
  explicit ElementwiseWorkload(const Setup& setup)
      : Base(setup, setup.c.kernel->elementwise.inputs),
        in_place_(c_.kernel->elementwise.in_place),
        output_(in_place_ ? inputs_.back() : Base::allocate_vector("oxbench::output")),
        launcher_(find_launcher(kernels::Expressions{})) {
    if (c_.variant == Variant::vendor) {
      launcher_ = in_place_ ? &ElementwiseWorkload::vendor_axpy : &ElementwiseWorkload::vendor_copy;
      if (in_place_) vendor_ = find_vendor_route(VendorRoutine::axpy, c_.backend, c_.type);
    }
    // An update has its line in the cache already, so it has nothing to gain.
    if (kernels::has_streaming_stores && kernels::runs_on_host<Space> &&
        c_.variant == Variant::tuned && setup.exceeds_cache && !in_place_) {
      loop_ = Loop::streaming;
    }
  }

  void reset() override {
    Base::fill_inputs();
    if (!in_place_) kernels::fill(instance<Space>(), loop_, output_, Unwritten<T>{});
  }

  void launch(const Piece& piece) override { (this->*launcher_)(piece); }

  Verdict check() override { return check_elementwise(c_, Base::elements_, output_.data()); }

  std::vector<Operand> operands() override {
    std::vector<Operand> all = Base::input_operands();
    if (in_place_) all.pop_back();
    all.push_back(operand(output_, in_place_ ? Access::update : Access::write, 1));
    return all;
  }

  void describe(Row& row) const override {
    Base::describe(row);
    if (launcher_ != &ElementwiseWorkload::vendor_copy) return;
    row.implementation = VendorVectors<Space, T>::copy_name(instance<Space>(), inputs_[0], output_);
  }

 private:
  template <class... Expression>
  Launcher find_launcher(std::tuple<Expression...> /*all*/) const {
    for (const auto& [name, launcher] : {std::pair<const char*, Launcher>(
             Expression::name, &ElementwiseWorkload::transform<Expression>)...}) {
      if (c_.kernel->name == name) return launcher;
    }
    throw std::logic_error("kernels/expressions.hpp lacks " + std::string(c_.kernel->name));
  }

  template <class Expression>
  void transform(const Piece& piece) {
    const auto apply = [&](const auto&... inputs) {
      kernels::transform(instance<Space>(piece.lane), loop_, Expression{}, T(vector_alpha),
                         cut(output_, piece), cut(inputs, piece)...);
    };
    if constexpr (std::is_invocable_v<Expression, T, T>) {
      apply(inputs_[0]);
    } else {
      apply(inputs_[0], inputs_[1]);
    }
  }

  void vendor_axpy(const Piece& piece) {
    VendorVectors<Space, T>::axpy(instance<Space>(piece.lane), T(vector_alpha),
                                  cut(inputs_[0], piece), cut(output_, piece));
  }

  void vendor_copy(const Piece& piece) {
    VendorVectors<Space, T>::copy(instance<Space>(piece.lane), cut(inputs_[0], piece),
                                  cut(output_, piece));
  }

  bool in_place_;
  typename Base::Storage output_;
  Launcher launcher_;
};

template <class Space, class T>
class DotWorkload : public VectorWorkload<Space, T> {
  using Base = VectorWorkload<Space, T>;
  using Base::c_, Base::cut, Base::inputs_, Base::loop_, Base::vendor_;
  using Pinned = kernels::PinnedSpace<Space>;

 public:
  explicit DotWorkload(const Setup& setup)
      : Base(setup, 2),
        team_(setup.team.all),
        sums_(allocate<Pinned, T>("oxbench::dot::sums", most_pieces)) {
    if (c_.variant != Variant::vendor) return;
    if (c_.launch == Launch::graph && Base::elements_.size() > longest_vendor_vector) {
      throw CannotRun("so long a dot goes to the vendor in pieces, which cannot be recorded");
    }
    vendor_ = find_vendor_route(VendorRoutine::dot, c_.backend, c_.type);
  }

  void reset() override {
    Base::fill_inputs();
    std::fill_n(sums_.data(), most_pieces, Unwritten<T>{}(0));
    total_ = absent;
  }

  void launch(const Piece& piece) override {
    const Space& space = instance<Space>(piece.lane);
    const auto a = cut(inputs_[0], piece);
    const auto b = cut(inputs_[1], piece);
    T* const sum = sums_.data() + piece.index;
    pieces_ = piece.index + 1;
    if (vendor_) {
      VendorVectors<Space, T>::dot(space, a, b, sum);
    } else {
      using Result = Kokkos::View<T, Pinned, Kokkos::MemoryTraits<Kokkos::Unmanaged>>;
      kernels::dot(space, loop_, Result(sum), a, b);
    }
    if (team_.size() == 1) return;
    space.fence();
    const Stopwatch waiting;
    total_ = team_.sum(*sum);
    communication_seconds_ += waiting.seconds();
  }

  Verdict check() override {
    const double share = std::accumulate(sums_.data(), sums_.data() + pieces_, 0.0);
    return check_dot(c_, team_, Base::elements_, share, team_.size() == 1 ? share : total_);
  }

  std::vector<Operand> operands() override {
    std::vector<Operand> all = Base::input_operands();
    all.push_back({sums_.data(), pieces_ * sizeof(T), Access::deliver});
    return all;
  }

  double communication_seconds() const override { return communication_seconds_; }

  void describe(Row& row) const override {
    Base::describe(row);
    if (team_.size() > 1) row.mpi_buffers = "host";
  }

 private:
  Communicator team_;
  Array<Pinned, T> sums_;  // one for each piece
  int pieces_ = 1;
  double total_ = absent;
  double communication_seconds_ = 0;
};

}  // namespace

std::unique_ptr<Workload> make_elementwise(const Setup& setup) {
  return make_real<ElementwiseWorkload>(setup);
}

std::unique_ptr<Workload> make_dot(const Setup& setup) { return make_real<DotWorkload>(setup); }

}  // namespace oxbench
