// Measures the conjugate-gradient solver of solver.hpp. One call is a solve with a fixed number of
// iterations, so that its flops and bytes are known.
//
//   cg run --size 64                          a 27-point Laplacian on a cube of that edge
//   cg run --matrix a.mtx --iterations 200    a Matrix Market file, whose rows are the size
#include <charconv>
#include <climits>
#include <map>

#include "check.hpp"
#include "harness/harness.hpp"
#include "measure/inputs.hpp"
#include "solver.hpp"
#ifdef CG_HAVE_KOKKOS_KERNELS
#include "library_spmv.hpp"
#endif

using oxbench::Access;
using oxbench::Array;
using oxbench::Case;
using oxbench::Index;

int iterations_of(const Case& c) {
  const std::string text = c.option("iterations");
  if (text.empty()) return 50;
  int count = 0;
  const char* const end = text.data() + text.size();
  if (std::from_chars(text.data(), end, count).ptr == end && count > 0) return count;
  throw oxbench::InputError("iterations: '" + text + "' is not a positive whole number");
}

// Null if the matrix is generated. oxbench asks for a case's costs many times, so a file is read
// once.
const Matrix* file_of(const Case& c) {
  static std::map<std::string, Matrix> files;
  const std::string path = c.option("matrix");
  if (path.empty()) return nullptr;
  if (files.count(path) == 0) files.emplace(path, read_matrix_market(path));
  return &files.at(path);
}

// A plan may hold sizes that are far too large to build, so these only count.
double rows_of(const Case& c) { return std::pow(c.shape.n, file_of(c) ? 1 : 3); }
double entries_of(const Case& c) {
  return file_of(c) ? double(file_of(c)->values.size()) : std::pow(3 * c.shape.n - 2, 3);
}

template <class View, class Element>
void upload(const View& to, const std::vector<Element>& from) {
  const auto mirror = Kokkos::create_mirror_view(to);
  std::copy(from.begin(), from.end(), mirror.data());
  Kokkos::deep_copy(to, mirror);
}

template <class View>
std::vector<double> download(const View& from) {
  const auto mirror = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), from);
  return {mirror.data(), mirror.data() + mirror.size()};
}

template <class Space, class T>
struct Cg : oxbench::Workload {
  const int iterations = iterations_of(setup.c);
  const Matrix generated = file_of(setup.c) ? Matrix() : laplacian(int(setup.c.shape.n));
  const Matrix& matrix = file_of(setup.c) ? *file_of(setup.c) : generated;
  std::vector<double> right_side, plain;

  Csr<Space, T> a{array<int>("offsets"), array<int>("columns"), array<T>("values")};
  Vector<Space, T> b = array<T>("b"), x = array<T>("x");
  CgWorkspace<Space, T> work{array<T>("r"), array<T>("p"), array<T>("q")};

  explicit Cg(const oxbench::Setup& given) : Workload(given) {
    const oxbench::Input<T> random(setup.c.seed, 0);
    for (int i = 0; i < matrix.rows(); ++i) right_side.push_back(random(i));
    plain = plain_solution(matrix, right_side, iterations, setup.c.type);
  }

  template <class Element>
  Vector<Space, Element> array(const char* name) const {
    return oxbench::view<Vector<Space, Element>>(setup, name);
  }

  void reset() override {
    Workload::reset();
    upload(a.offsets, matrix.offsets);
    upload(a.columns, matrix.columns);
    upload(a.values, matrix.values);
    upload(b, right_side);
  }

  void launch(const oxbench::Piece& piece) override {
    const Space& space = oxbench::instance<Space>(piece.stream);
    const auto apply = [&](auto p, auto q) { multiply(space, a, p, q); };
    solve<Space, T>(space, apply, b, x, work, iterations);
  }

  oxbench::Verdict check() override {
    const Solution found{download(x), download(work.r)};
    return judge(matrix, right_side, found, plain, iterations, setup.c.type);
  }
};

#ifdef CG_HAVE_KOKKOS_KERNELS
// The same solver, but the variant kokkos-kernels takes the library's product.
template <class Space, class T>
struct CgWithLibrary : Cg<Space, T> {
  using Cg<Space, T>::Cg;
  LibrarySpmv<Space, T> spmv{this->a};

  void launch(const oxbench::Piece& piece) override {
    if (this->setup.c.variant == "own") return Cg<Space, T>::launch(piece);
    const Space space = spmv.instance(oxbench::instance<Space>(piece.stream));
    const auto apply = [&](auto p, auto q) { spmv(space, p, q); };
    solve<Space, T>(space, apply, this->b, this->x, this->work, this->iterations);
  }
};
#endif

oxbench::Kernel cg() {
  oxbench::Kernel kernel;
  kernel.name = "cg";
  kernel.operation = "conjugate gradients on a CSR matrix";
  kernel.dimensions = 3;
  kernel.options = {
      {"matrix", oxbench::KernelOption::file, "a Matrix Market file; by default a Laplacian"},
      {"iterations", oxbench::KernelOption::text, "the steps of one solve; by default 50"}};
  kernel.fixed_size = [](const Case& c) { return file_of(c) ? file_of(c)->rows() : 0; };
  kernel.require = [](const Case& c) {
    if (entries_of(c) > INT_MAX) throw oxbench::CannotRun("too many entries for 32-bit indices");
  };

  // A step has one product, two dot products and three updates. It reads the matrix once, and
  // passes over a vector 13 times.
  kernel.flops = [](const Case& c) {
    return iterations_of(c) * (2 * entries_of(c) + 10 * rows_of(c)) + 2 * rows_of(c);
  };
  kernel.bytes = [](const Case& c) {
    const double element = element_bytes(c.type), vector = rows_of(c) * element;
    const double matrix = entries_of(c) * (element + sizeof(int)) + rows_of(c) * sizeof(int);
    return iterations_of(c) * (matrix + 13 * vector) + 4 * vector;
  };
  // So where copies are timed, each solve uploads the matrix and b, and downloads x.
  kernel.arrays = [](const Case& c, int /*rank*/) -> std::vector<Array> {
    const auto rows = Index(std::min(rows_of(c), 0x1p62));
    const auto entries = Index(std::min(entries_of(c), 0x1p62));
    return {Array{"offsets", Access::read, {rows + 1}}.of(oxbench::Type::i32),
            Array{"columns", Access::read, {entries}}.of(oxbench::Type::i32),
            {"values", Access::read, {entries}},
            {"b", Access::read, {rows}},
            {"x", Access::write, {rows}},
            {"r", Access::scratch, {rows}},
            {"p", Access::scratch, {rows}},
            {"q", Access::scratch, {rows}}};
  };
  // The host's copy of the matrix, a mirror of its values, and the check's vectors.
  kernel.own_memory = [](const Case& c) {
    return oxbench::Footprint{0, 20 * entries_of(c) + 64 * rows_of(c)};
  };

#ifdef CG_HAVE_KOKKOS_KERNELS
  kernel.variants = {"own", "kokkos-kernels"};
  kernel.workloads = oxbench::workloads_of<CgWithLibrary, double, float>();
#else
  kernel.variants = {"own"};
  kernel.workloads = oxbench::workloads_of<Cg, double, float>();
#endif
  return kernel;
}

int main(int argc, char** argv) { return oxbench::run(argc, argv, {cg()}); }
