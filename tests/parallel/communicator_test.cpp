// Run on several ranks.
#include "parallel/communicator.hpp"

#include <gtest/gtest.h>

#include <numeric>

#include "model/errors.hpp"

namespace oxbench {
namespace {

TEST(Communicator, BroadcastsInPiecesThatDoNotDivideTheMessage) {
  const Communicator world = Communicator::world();
  ASSERT_GT(world.size(), 1);
  std::vector<int> expected(1000);
  std::iota(expected.begin(), expected.end(), 1);
  for (const auto start : {&Communicator::start_broadcast, &Communicator::start_sending_to_all}) {
    std::vector<int> data = world.rank() == 1 ? expected : std::vector<int>(expected.size());
    PendingBroadcast pending = (world.*start)(data.data(), data.size() * sizeof(int), 1, 333);
    while (!pending.finished()) {
    }
    EXPECT_EQ(data, expected);
  }
}

TEST(Communicator, OneRanksErrorBecomesEveryonesWithItsKindAndHost) {
  const Communicator world = Communicator::world();
  const std::string host = world.broadcast(host_name(), 1);
  try {
    world.agree([&] {
      if (world.rank() == 1) throw CannotRun("too little");
    });
    ADD_FAILURE() << "rank " << world.rank() << " went on";
  } catch (const CannotRun& error) {
    EXPECT_EQ(error.what(), "rank 1 on " + host + ": too little");
  }
}

}  // namespace
}  // namespace oxbench

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  const oxbench::MpiSession mpi;
  return RUN_ALL_TESTS();
}
