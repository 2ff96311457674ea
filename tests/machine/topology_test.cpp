// Machines that are not here, as hwloc pretends them.
#include "machine/topology.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <memory>

#include "machine/sharing.hpp"

namespace oxbench {
namespace {

std::unique_ptr<Topology> pretend(const char* variable, const std::string& value) {
  setenv(variable, value.c_str(), 1);
  auto topology = std::make_unique<Topology>();
  unsetenv(variable);
  return topology;
}

unsigned bits(int first, int count) { return ((1U << unsigned(count)) - 1) << unsigned(first); }

std::string element(const char* type, int index, unsigned cpus, unsigned nodes,
                    const std::string& inside = "") {
  return fmt::format(
      R"(<object type="{0}" os_index="{1}" cpuset="{2:#x}" complete_cpuset="{2:#x}" )"
      R"(nodeset="{3:#x}" complete_nodeset="{3:#x}">{4}</object>)",
      type, index, cpus, nodes, inside);
}

std::string core_element(int first, int processors, unsigned nodes) {
  std::string inside;
  for (int cpu = first; cpu < first + processors; ++cpu)
    inside += element("PU", cpu, bits(cpu, 1), nodes);
  return element("Core", first, bits(first, processors), nodes, inside);
}

std::unique_ptr<Topology> pretend_xml(const std::string& elements) {
  const auto path = std::filesystem::temp_directory_path() / fmt::format("hwloc-{}.xml", getpid());
  std::ofstream(path) << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                      << "<!DOCTYPE topology SYSTEM \"hwloc2.dtd\">\n"
                      << "<topology version=\"2.0\">" << elements << "</topology>\n";
  auto topology = pretend("HWLOC_XMLFILE", path);
  std::filesystem::remove(path);
  return topology;
}

std::string one_socket(int processors, const std::string& inside) {
  const unsigned all = bits(0, processors);
  return element("Machine", 0, all, 1,
                 element("NUMANode", 0, all, 1) + element("Package", 0, all, 1, inside));
}

// The domain of the GPU that each rank takes, where a rank and a domain have one processor each.
std::vector<int> gpu_domains(const Topology& topology, const std::vector<int>& ranks,
                             const std::vector<int>& gpus) {
  std::vector<std::vector<GpuOption>> options;
  for (const int cpu : ranks) {
    options.emplace_back();
    for (std::size_t gpu = 0; gpu < gpus.size(); ++gpu)
      options.back().push_back({std::to_string(gpu), topology.distance(cpu, {gpus[gpu]})});
  }
  std::vector<int> domains = share_gpus(options);
  for (int& taken : domains) taken = gpus[taken];
  return domains;
}

TEST(Topology, NoRankTakesAGpuOfTheOtherSocket) {
  const auto node = pretend("HWLOC_SYNTHETIC", "pack:2 numa:4 core:1 pu:1");
  const std::vector<int> cyclic = {0, 4, 1, 5, 2, 6, 3, 7};
  const std::vector<int> taken = gpu_domains(*node, cyclic, {3, 3, 1, 1, 7, 7, 5, 5});
  for (std::size_t rank = 0; rank < cyclic.size(); ++rank) {
    EXPECT_EQ(taken[rank] / 4, cyclic[rank] / 4) << "rank " << rank;
    EXPECT_TRUE(cyclic[rank] % 2 == 0 || taken[rank] == cyclic[rank]) << "rank " << rank;
  }
}

TEST(Topology, TheFirmwaresDistancesChooseAmongOtherSockets) {
  std::string sockets;
  for (int i = 0; i < 3; ++i) {
    const unsigned own = bits(i, 1);
    sockets +=
        element("Package", i, own, own, element("NUMANode", i, own, own) + core_element(i, 1, own));
  }
  const auto node =
      pretend_xml(element("Machine", 0, 7, 7, sockets) +
                  R"(<distances2 type="NUMANode" nbobjs="3" kind="5" indexing="os">)"
                  R"(<indexes length="6">0 1 2 </indexes>)"
                  R"(<u64values length="27">10 31 21 31 10 21 21 21 10 </u64values></distances2>)");
  EXPECT_EQ(gpu_domains(*node, {0}, {1, 2}), std::vector{2});
  EXPECT_EQ(node->distance(0, {0, 1}), 10);
  EXPECT_GT(node->distance(0, {}), node->distance(0, {1}));
}

TEST(Topology, AnArmProcessorHasANameOrItsNumbers) {
  const auto model = [](const char* part, const char* name = nullptr) {
    const auto info = [](const char* key, const char* value) {
      return value == nullptr ? "" : fmt::format(R"(<info name="{}" value="{}"/>)", key, value);
    };
    const std::string infos =
        info("CPUImplementer", "0x41") + info("CPUPart", part) + info("CPUModel", name);
    return pretend_xml(one_socket(1, infos + core_element(0, 1, 1)))->facts().model;
  };
  EXPECT_EQ(model("0xd4f", "Ox 9000"), "Ox 9000");
  EXPECT_EQ(model("0xd4f", "ARMv8 Processor rev 0 (v8l)"), "Arm Neoverse V2");
  EXPECT_EQ(model("0xd4f"), "Arm Neoverse V2");
  EXPECT_EQ(model("0xfff"), "Arm processor (implementer 0x41, part 0xfff)");
}

TEST(Topology, TheFastCoresOfAHybridProcessorComeFirst) {
  // Eight slow cores, and then six fast ones with two processors each.
  std::string inside;
  for (int core = 0; core < 8; ++core) inside += core_element(core, 1, 1);
  for (int core = 0; core < 6; ++core) inside += core_element(8 + 2 * core, 2, 1);
  const auto kind = [](unsigned cpus, const char* type) {
    return fmt::format(R"(<cpukind cpuset="{:#x}"><info name="CoreType" value="{}"/></cpukind>)",
                       cpus, type);
  };
  const auto node = pretend_xml(one_socket(20, inside) + kind(bits(8, 12), "IntelCore") +
                                kind(bits(0, 8), "IntelAtom"));
  const auto used = [&](int threads, int ranks = 1, int rank = 0) {
    const auto mine = share_cores(node->cores(node->allowed()), node->kinds(), ranks, rank);
    std::string text;
    for (const CpuSet& core : place_threads(mine, node->kinds(), threads))
      text += std::to_string(*core.begin()) + " ";
    return text;
  };
  EXPECT_EQ(used(1), "8 ");
  EXPECT_EQ(used(6), "8 10 12 14 16 18 ");
  EXPECT_EQ(used(8), "8 10 12 14 16 18 0 4 ");
  EXPECT_EQ(used(16), "8 8 10 12 14 14 16 18 0 1 2 3 4 5 6 7 ");
  EXPECT_EQ(used(3, 2, 1), "14 16 18 ");
  EXPECT_EQ(used(1, 14, 5), "18 ");
  EXPECT_EQ(used(1, 14, 6), "0 ");
}

TEST(Topology, ACacheThatIsNotKnownIsTakenToBeLarge) {
  const auto mebibytes = [](const char* machine) {
    const auto node = pretend("HWLOC_SYNTHETIC", machine);
    return node->cache_bytes(node->allowed()) / 0x1p20;
  };
  EXPECT_EQ(mebibytes("pack:1 core:2 pu:1"), 512);
  EXPECT_EQ(mebibytes("pack:2 core:96 pu:2"), 2304);
  EXPECT_EQ(mebibytes("pack:1 l2:4(size=1048576) core:1 pu:2"), 512);
  EXPECT_EQ(mebibytes("pack:1 l2:4(size=8388608) core:12 pu:1"), 32);
  EXPECT_EQ(mebibytes("pack:2 l3:1(size=33554432) core:2 pu:1"), 64);
}

}  // namespace
}  // namespace oxbench
