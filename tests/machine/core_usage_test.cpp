#include "machine/core_usage.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <cmath>
#include <future>
#include <thread>

namespace oxbench {
namespace {

TEST(OtherThreads, AreWaitedForWhileTheySpinAndNotWhileTheySleep) {
  std::atomic<bool> began = false, spun = false;
  std::promise<void> wake;
  const auto other = std::async(std::launch::async, [&] {
    const Stopwatch spinning;
    while (spinning.seconds() < 0.05) began = true;
    began = spun = true;
    wake.get_future().wait();
  });
  while (!began) std::this_thread::yield();
  wait_until_other_threads_sleep(HUGE_VAL);
  EXPECT_TRUE(spun);
  wake.set_value();
}

}  // namespace
}  // namespace oxbench
