// Run on several ranks.
#include "parallel/communicator.hpp"

#include <gtest/gtest.h>

#include <numeric>

#include "model/errors.hpp"
#include "parallel/job.hpp"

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

TEST(Communicator, TheTreeReachesEveryRankFromEveryRoot) {
  const Communicator world = Communicator::world();
  ASSERT_GT(world.size(), 4) << "or no rank would pass anything on";
  for (int root = 0; root < world.size(); ++root) {
    int value = world.rank();
    world.start_sending_to_all(&value, sizeof(value), root).wait();
    EXPECT_EQ(value, root);
  }
}

TEST(Communicator, OnlyRankZeroHoldsWhatIsGathered) {
  const Communicator world = Communicator::world();
  const std::vector<std::string> texts = world.gather(std::string(world.rank(), 'x'));
  ASSERT_EQ(int(texts.size()), world.rank() == 0 ? world.size() : 0);
  for (std::size_t rank = 0; rank < texts.size(); ++rank)
    EXPECT_EQ(texts[rank], std::string(rank, 'x'));
}

TEST(Communicator, OneRanksErrorBecomesEveryonesWithItsKindAndHost) {
  const Communicator world = Communicator::world();
  const std::string host = world.broadcast(host_name(), 1);
  try {
    world.agree([&] {
      if (world.rank() == 1) throw CannotRun("too little");
      if (world.rank() == 2) throw InputError("a later rank's");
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
