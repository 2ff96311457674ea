#include "app/signals.hpp"

#include <gtest/gtest.h>

#include <chrono>

namespace oxbench {
namespace {

TEST(WatcherDeathTest, ACaseThatNeverEndsSavesAndEndsTheJob) {
  testing::FLAGS_gtest_death_test_style = "threadsafe";
  const std::string path = testing::TempDir() + "oxbench-watcher.h5";
  const auto wait_for_ever = [&] {
    Store store({path, false, true}, {});
    Watcher::catch_signals();
    Watcher watcher(&store);
    watcher.expect_within(0.5);
    std::this_thread::sleep_for(std::chrono::seconds(30));
  };
  EXPECT_EXIT(wait_for_ever(), testing::ExitedWithCode(1), "a rank has stopped.*are in");
  std::filesystem::remove(path);
}

}  // namespace
}  // namespace oxbench
