// All that a results file holds. docs/file-format.md describes the file.
#pragma once

#include <string>
#include <vector>

#include "../model/fact.hpp"
#include "../model/row.hpp"

namespace oxbench {

struct Provenance {
  Facts build, machine, run, environment;
};

struct RankPlace {
  Index rank = 0;
  std::string host, cores;
  Index threads = 1;
  std::string cpu, gpu, gpu_uuid;
};

struct Results {
  Provenance provenance;
  std::vector<RankPlace> ranks;
  std::string deck;
  std::vector<Row> rows;
};

// To and from the bytes of an HDF5 file. Decoding throws if they are not a results file that this
// release can read.
std::string encode(const Results& results);
Results decode(const std::string& image);

}  // namespace oxbench
