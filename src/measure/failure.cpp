#include "measure/failure.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "model/fields.hpp"
#include "model/text.hpp"

namespace oxbench {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Failure, identity, rank, blame, ends_job, time, message)

Failure Failure::here(const Case& c, const Machine& machine, int rank, const std::string& what) {
  const bool on_gpu = c.on_device() && machine.resources().device == Device::gpu;
  const Location& at = machine.location();
  const std::string time = utc_now();
  return {planned_row(c).identity(),
          rank,
          on_gpu ? Blame::gpu : Blame::host,
          false,
          time,
          visible(fmt::format("rank {} on {}{} at {}, {}", rank, at.host,
                              on_gpu ? ", " + at.gpu_uuid : "", time, what))};
}

std::string Failure::line() const { return nlohmann::json(*this).dump(); }

Failure Failure::from_line(const std::string& line) {
  return nlohmann::json::parse(line).get<Failure>();
}

Row Failure::row(Row planned, const Machine& machine) const {
  planned.status = "failed";
  planned.started = time;
  planned.message = message;
  if (blame == Blame::nobody) return planned;
  const Location& at = machine.locations().at(rank);
  const bool of_gpu = blame == Blame::gpu;
  planned.rank_times.push_back(
      {{}, rank, at.host, at.cpu, of_gpu ? at.gpu : "", of_gpu ? at.gpu_uuid : "", "failed"});
  return planned;
}

}  // namespace oxbench
