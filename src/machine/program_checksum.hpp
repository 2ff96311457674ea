#pragma once

#include <string>

namespace oxbench {

// Changes with the program, and with the libraries that it links from outside the system's folders.
std::string program_checksum();

}  // namespace oxbench
