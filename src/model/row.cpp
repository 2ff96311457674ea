#include "model/row.hpp"

#include <fmt/format.h>

#include <cmath>

#include "model/errors.hpp"
#include "model/fields.hpp"
#include "model/registry.hpp"

namespace oxbench {

const std::vector<Field<Row>>& row_fields() {
  static const std::vector<Field<Row>> fields = with_telemetry<Row>(
      {
          {"kernel", &Row::kernel},
          {"backend", &Row::backend},
          {"variant", &Row::variant},
          {"type", &Row::type},
          {"data", &Row::data},
          {"launch", &Row::launch},
          {"scaling", &Row::scaling},
          {"placement", &Row::placement},
          {"size", &Row::size},
          {"m", &Row::m},
          {"n", &Row::n},
          {"k", &Row::k},
          {"parameter", &Row::parameter},
          {"threads", &Row::threads},
          {"ranks", &Row::ranks},
          {"nodes", &Row::nodes},
          {"implementation", &Row::implementation},
          {"mpi_buffers", &Row::mpi_buffers},
          {"status", &Row::status},
          {"message", &Row::message},
          {"notes", &Row::notes},
          {"flops", &Row::flops},
          {"bytes", &Row::bytes},
          {"upload_bytes", &Row::upload_bytes},
          {"download_bytes", &Row::download_bytes},
          {"memory_bytes", &Row::memory_bytes},
          {"samples", &Row::samples},
          {"time_min_s", &Row::time_min_s},
          {"time_median_s", &Row::time_median_s},
          {"time_low_s", &Row::time_low_s},
          {"time_high_s", &Row::time_high_s},
          {"gflops", &Row::gflops},
          {"gbytes_per_s", &Row::gbytes_per_s},
          {"ns_per_step", &Row::ns_per_step},
          {"upload_s", &Row::upload_s},
          {"compute_s", &Row::compute_s},
          {"download_s", &Row::download_s},
          {"communication_s", &Row::communication_s},
          {"gpu_clock_mhz", &Row::gpu_clock_mhz},
          {"error", &Row::error},
          {"checksum", &Row::checksum},
          {"repeat", &Row::repeat, true},
          {"started", &Row::started, true},
          {"device", &Row::device, true},
          {"kind", &Row::kind, true},
          {"latency_s", &Row::latency_s, true},
          {"duration_s", &Row::duration_s, true},
      },
      {{"sampled_s", &Row::sampled_s, true}});
  return fields;
}

void Row::add_note(std::string_view note) {
  if (!notes.empty()) notes += ';';
  notes += note;
}

bool Row::has_note(const std::string& note) const {
  return (';' + notes + ';').find(';' + note + ';') != std::string::npos;
}

std::string Row::identity() const {
  const bool automatic = size == "auto";
  // The size of a memory test follows what is free at the time.
  const Index length = automatic && kind == word(Kind::memory) ? 0 : n;
  return fmt::format("{} {} {} {} {} {} {} {} {} {} {} {} {} {} {} {} {}", kernel, backend, variant,
                     type, data, launch, scaling, placement, automatic ? "auto" : "given", m,
                     length, k, parameter, threads, ranks, repeat, duration_s);
}

std::string Row::title() const {
  std::string text = fmt::format("{} {} {} {} {}", kernel, backend, variant, type, size);
  if (!std::isnan(parameter)) text += fmt::format(" at {}", parameter);
  if (ranks > 1) text += fmt::format(" on {} ranks", ranks);
  return text;
}

Row planned_row(const Case& c) {
  Row row;
  row.kernel = c.kernel->name;
  row.backend = word(c.backend);
  row.variant = c.variant;
  row.device = word(traits(c.backend).device);
  row.kind = word(c.kernel->kind);
  row.type = word(c.type);
  row.data = word(c.data);
  row.launch = word(c.launch);
  row.scaling = word(c.scaling);
  row.placement = word(c.placement);
  row.size = c.size;
  row.m = c.shape.m;
  row.n = c.shape.n;
  row.k = c.shape.k;
  if (!c.kernel->parameter.empty()) row.parameter = double(c.parameter);
  row.threads = c.threads;
  row.ranks = c.ranks;
  row.repeat = c.repeat;
  if (c.is_burn_in()) row.duration_s = c.duration;
  row.status = "planned";

  row.flops = c.copies() * c.kernel->flops(c);
  row.bytes = c.copies() * c.kernel->bytes(c);
  if (!(row.flops >= 0 && row.bytes >= 0 && std::isfinite(row.flops + row.bytes))) {
    throw InputError(fmt::format("the kernel '{}' counts {} flops and {} bytes at size {}",
                                 row.kernel, row.flops, row.bytes, row.n));
  }
  row.upload_bytes = row.download_bytes = 0;
  for (int rank = 0; c.data != Data::resident && rank < c.ranks_per_copy(); ++rank) {
    for (const Array& array : arrays_of(c, rank)) {
      if (array.is_input()) row.upload_bytes += c.copies() * array.bytes();
      if (array.is_output()) row.download_bytes += c.copies() * array.bytes();
    }
  }
  return row;
}

}  // namespace oxbench
