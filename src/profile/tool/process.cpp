#include "profile/tool/process.hpp"

#include <dirent.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <ctime>

// Null unless the program has OpenMP.
extern "C" __attribute__((weak, visibility("default"))) int omp_get_max_threads();

namespace oxbench::profile {
namespace {

std::int64_t clock_ns(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

std::string this_host() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string start_of_file(const char* path) {
  std::string text(4096, '\0');
  std::FILE* file = std::fopen(path, "re");
  if (file == nullptr) return "";
  text.resize(std::fread(text.data(), 1, text.size(), file));
  std::fclose(file);
  return text;
}

// From a line such as "NAME : value".
std::string proc_value(const char* path, const char* name) {
  const std::string text = start_of_file(path);
  const std::size_t begin = text.find_first_not_of(": \t", text.find(':', text.find(name)));
  return begin == std::string::npos ? "" : text.substr(begin, text.find('\n', begin) - begin);
}

std::int64_t process_age_ns() {
  // The start is the 20th field after the program's name, which may itself hold anything.
  const std::string fields = start_of_file("/proc/self/stat");
  std::size_t place = fields.rfind(')');
  for (int field = 0; field < 20 && place != std::string::npos; ++field)
    place = fields.find(' ', place + 1);
  if (place == std::string::npos) return 0;
  const std::int64_t start_ns = std::atoll(&fields[place]) * (1'000'000'000 / sysconf(_SC_CLK_TCK));
  return std::max<std::int64_t>(clock_ns(CLOCK_BOOTTIME) - start_ns, 0);
}

// Of all threads together, since OpenMP may have bound each to one.
int usable_processors() {
  std::array<cpu_set_t, 8> all{};
  std::array<cpu_set_t, 8> own{};
  DIR* threads = opendir("/proc/self/task");
  if (threads == nullptr) return 0;
  while (const dirent* thread = readdir(threads)) {
    if (sched_getaffinity(std::atoi(thread->d_name), sizeof(own), own.data()) == 0)
      CPU_OR_S(sizeof(all), all.data(), all.data(), own.data());
  }
  closedir(threads);
  return CPU_COUNT_S(sizeof(all), all.data());
}

}  // namespace

std::string record_name() {
  return std::to_string(clock_ns(CLOCK_REALTIME)) + "-" + this_host() + "-" +
         std::to_string(getpid());
}

void describe_start(RecordWriter& record) {
  record.text("process/program", program_invocation_short_name);
  record.text("process/host", this_host());
  record.text("process/cpu", proc_value("/proc/cpuinfo", "model name"));
  record.integer("process/pid", getpid());
  record.integer("process/rank", launcher_rank().number);
  record.integer("process/ranks", launcher_rank().count);
  record.integer("process/processors", usable_processors());
  if (omp_get_max_threads != nullptr) record.integer("process/threads", omp_get_max_threads());
  record.time("process/before_s", process_age_ns());
}

void describe_usage(RecordWriter& record) {
  record.integer("process/peak_resident_bytes",
                 1024 * std::atoll(proc_value("/proc/self/status", "VmHWM").c_str()));
  record.time("process/cpu_s", clock_ns(CLOCK_PROCESS_CPUTIME_ID));
}

}  // namespace oxbench::profile
