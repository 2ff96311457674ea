# Run on every build: writes the commit of CHECKOUT into HEADER, if it has changed.
cmake_minimum_required(VERSION 3.22)

# An unpacked archive may lie inside some other repository.
if(EXISTS "${CHECKOUT}/.git")
  execute_process(COMMAND git -C "${CHECKOUT}" rev-parse --verify --short=12 HEAD
                  OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  execute_process(
    COMMAND git -C "${CHECKOUT}" --no-optional-locks status --porcelain --untracked-files=no
    OUTPUT_VARIABLE changes ERROR_QUIET)
endif()
if("${commit}" STREQUAL "")
  set(commit unknown)
elseif(changes)
  string(APPEND commit -dirty)
endif()
file(CONFIGURE OUTPUT "${HEADER}" CONTENT "#pragma once\n#define OXBENCH_COMMIT \"${commit}\"\n")
