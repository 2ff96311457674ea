// Rows go to stdout, and all else to stderr.
#pragma once

#include <string>

namespace oxbench {

// Prints `text` as it is, so a user's part of it must be visible() or quoted by its format.
// Never throws: a reader that has gone away, as `head` does, must not end a run.
void print(const std::string& text);
// Empty, or why stdout could not be written although someone was reading it.
std::string output_error();

// These show control characters as text. So that a line break in a path cannot pass for another
// message, a message goes on only in indented lines: "\n  " breaks the line, and "\n" is shown.
void tell(const std::string& line);
void warn(const std::string& line);

// Shown on a terminal until anything else is written; a log never sees it.
void show_progress(const std::string& line);

}  // namespace oxbench
