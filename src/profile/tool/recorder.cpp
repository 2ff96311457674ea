#include "profile/tool/recorder.hpp"

#include <pthread.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "profile/tool/process.hpp"

namespace oxbench::profile {
namespace {

bool write_whole(const std::string& path, const std::string& contents) {
  std::FILE* file = std::fopen(path.c_str(), "we");
  if (file == nullptr) return false;
  const bool written = std::fwrite(contents.data(), 1, contents.size(), file) == contents.size();
  return std::fclose(file) == 0 && written;
}

}  // namespace

Recorder::Recorder(const std::string& folder) {
  const std::string name = record_name();
  path_ = folder + "/" + name;
  draft_path_ = folder + "/." + name;
  describe_start(start_facts_);
}

void Recorder::start() {
  if (instance_ != nullptr) return;
  const char* folder = std::getenv(records_variable);
  if (folder == nullptr) {
    std::fprintf(stderr, "oxbench: nothing is recorded, since %s did not reach this process\n",
                 records_variable);
    return;
  }
  instance_ = new Recorder(folder);
  save("");
  std::atexit([] { save("exit"); });
  // A forked child has a copy of the parent's counts, and perhaps of a lock that is held.
  pthread_atfork(nullptr, nullptr, [] { instance_ = nullptr; });

  // The new thread must take none of the program's signals.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread(save_regularly).detach();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void Recorder::finish() {
  update([](Tally& tally) { tally.stop(); });
  save("finalize");
}

void Recorder::save_regularly() {
  using namespace std::chrono_literals;
  // More often at first, so that an early crash leaves something too.
  for (auto pause = 250ms;; pause = std::min(2 * pause, 2000ms)) {
    std::this_thread::sleep_for(pause);
    save("");
  }
}

// The first `ended` that is not empty stays.
void Recorder::save(const char* ended) {
  if (instance_ == nullptr || busy_) return;
  busy_ = true;
  {
    Recorder& self = *instance_;
    const std::lock_guard file_lock(self.file_mutex_);
    if (self.ended_.empty()) self.ended_ = ended;
    RecordWriter record = self.start_facts_;
    record.text("process/ended", self.ended_);
    describe_usage(record);
    {
      const std::lock_guard lock(self.tally_mutex_);
      self.tally_.write(record);
    }
    const bool saved = write_whole(self.draft_path_, record.contents) &&
                       std::rename(self.draft_path_.c_str(), self.path_.c_str()) == 0;
    if (!saved && !std::exchange(self.has_warned_, true)) {
      std::fprintf(stderr, "oxbench: warning: cannot save the profile in %s: %s\n",
                   self.path_.c_str(), std::strerror(errno));
    }
  }
  busy_ = false;
}

}  // namespace oxbench::profile
