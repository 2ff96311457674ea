#include "benchmarks/gemm/emulation.hpp"

#include "benchmarks/gemm/grid.hpp"
#include "kernels/gemm/emulated/sizes.hpp"
#include "measure/call.hpp"
#include "model/registry.hpp"

namespace oxbench::benchmarks {
namespace {

// The columns that rank 0, whose blocks are the largest, multiplies at a time. The first are the
// most.
std::vector<Piece> pieces_of_gemm(const Case& c) {
  const Index columns = GemmBlocks(c, 0).columns.size();
  if (c.data != Data::pipelined) return {{{0, columns}}};
  double sliced_bytes = 0;
  for (const Array& array : arrays_of(c, 0)) sliced_bytes += array.sliced ? array.bytes() : 0;
  return cut_into_pieces(columns, sliced_bytes);
}

template <class T>
WorkspaceBytes workspace_in(const Case& c) {
  const GemmBlocks blocks(c, 0);
  const kernels::detail::emulated::WorkspaceSize<T> size({blocks.rows.size(),
                                                          pieces_of_gemm(c).front().slices.size(),
                                                          deepest_panel(c.shape.k, blocks.grid)});
  const double streams = streams_of_gemm(c);
  return {streams * double(size.least), streams * double(size.wanted)};
}

}  // namespace

int streams_of_gemm(const Case& c) { return std::min(stream_count, int(pieces_of_gemm(c).size())); }

WorkspaceBytes emulation_workspace(const Case& c) {
  if (!is_emulated(c)) return {};
  return c.type == Type::f64 ? workspace_in<double>(c) : workspace_in<float>(c);
}

}  // namespace oxbench::benchmarks
