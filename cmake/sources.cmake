# The pinned sources, and how they get into the cache. docs/building.md says which were verified.
include_guard()
include("${CMAKE_CURRENT_LIST_DIR}/cache.cmake")

# Each is: folder in the archive, path on GitHub, SHA-256.
set(oxbench_pin_kokkos_5 kokkos-5.0.2 kokkos/kokkos/releases/download/5.0.2/kokkos-5.0.2.tar.gz
    188817bb452ca805ee8701f1c5adbbb4fb83dc8d1c50624566a18a719ba0fa5e)
set(oxbench_pin_kokkos_kernels_5 kokkos-kernels-5.0.2
    kokkos/kokkos-kernels/releases/download/5.0.2/kokkos-kernels-5.0.2.tar.gz
    7c7af2c3659ecc620cc7b7016876330d9f288e8c6fd7b70b70907687df823b43)
set(oxbench_pin_kokkos_4 kokkos-4.7.01 kokkos/kokkos/releases/download/4.7.01/kokkos-4.7.01.tar.gz
    404cf33e76159e83b8b4ad5d86f6899d442b5da4624820ab457412116cdcd201)
set(oxbench_pin_kokkos_kernels_4 kokkos-kernels-4.7.01
    kokkos/kokkos-kernels/releases/download/4.7.01/kokkos-kernels-4.7.01.tar.gz
    f3e1452db0e182c8e32c61632465e3a829159b9ae0645d9e4cd97b4fa09c36e1)
set(oxbench_pin_CLI11 CLI11-2.5.0 CLIUtils/CLI11/archive/refs/tags/v2.5.0.tar.gz
    17e02b4cddc2fa348e5dbdbb582c59a3486fa2b2433e70a0c3bacb871334fd55)
set(oxbench_pin_fmt fmt-11.2.0 fmtlib/fmt/archive/refs/tags/11.2.0.tar.gz
    bc23066d87ab3168f27cef3e97d545fa63314f5c79df5ea444d41d56f962c6af)
set(oxbench_pin_tomlplusplus tomlplusplus-3.4.0 marzer/tomlplusplus/archive/refs/tags/v3.4.0.tar.gz
    8517f65938a4faae9ccf8ebb36631a38c1cadfb5efa85d9a72e15b9e97d25155)
set(oxbench_pin_nlohmann_json json-3.11.3 nlohmann/json/archive/refs/tags/v3.11.3.tar.gz
    0d8ef5af7f9794e3263480193c491549b2ba6cc74bb018906202ada498a79406)
set(oxbench_pin_GTest googletest-1.14.0 google/googletest/archive/refs/tags/v1.14.0.tar.gz
    8ad598c73ad796e0d8280b082cebd82a630d73e73cd3c70057938a6501bba5d7)

set(oxbench_kokkos_choice "$ENV{OXBENCH_KOKKOS_SOURCE}")
if(OXBENCH_KOKKOS_SOURCE)
  set(oxbench_kokkos_choice "${OXBENCH_KOKKOS_SOURCE}")
elseif(NOT oxbench_kokkos_choice)
  set(oxbench_kokkos_choice auto)
endif()
if(NOT oxbench_kokkos_choice MATCHES "^(auto|site|release|release-4|debian)$")
  message(FATAL_ERROR "OXBENCH_KOKKOS_SOURCE is '${oxbench_kokkos_choice}'. "
                      "Choose auto, site, release, release-4 or debian.")
endif()

function(oxbench_stop_for_source what)
  message(FATAL_ERROR "${what} is not installed, not in ${oxbench_cache}, and could not be "
                      "downloaded. Run scripts/setup on a machine with a network (a login node).")
endfunction()

function(oxbench_has_hash result archive expected)
  file(SHA256 "${archive}" actual)
  if(actual STREQUAL expected)
    set(${result} TRUE PARENT_SCOPE)
  else()
    message(WARNING "Not using ${archive}: its SHA-256 is ${actual}, not ${expected}")
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

# Sets `result` to the unpacked release `name`, or to nothing if it cannot be had.
function(oxbench_release_source result name may_download)
  list(GET oxbench_pin_${name} 0 folder)
  list(GET oxbench_pin_${name} 1 path)
  list(GET oxbench_pin_${name} 2 hash)
  set(entry "${oxbench_cache}/sources/${folder}")
  set(mirror "$ENV{OXBENCH_MIRROR}")
  if(NOT mirror)
    set(mirror https://github.com)
  endif()
  if(may_download AND NOT EXISTS "${entry}" AND NOT "$ENV{OXBENCH_OFFLINE}")
    message(STATUS "Downloading ${mirror}/${path}")
    oxbench_make_work_folder(work)
    file(DOWNLOAD "${mirror}/${path}" "${work}/${folder}.tar.gz" STATUS status TLS_VERIFY ON
         INACTIVITY_TIMEOUT 20 TIMEOUT 120)
    list(POP_FRONT status failed)
    if(failed)
      message(STATUS "  failed: ${status}")
    else()
      oxbench_has_hash(intact "${work}/${folder}.tar.gz" ${hash})
      if(intact)
        file(ARCHIVE_EXTRACT INPUT "${work}/${folder}.tar.gz" DESTINATION "${work}")
        oxbench_publish("${work}/${folder}" "${entry}")
      endif()
    endif()
    file(REMOVE_RECURSE "${work}")
  endif()
  if(NOT EXISTS "${entry}")
    set(entry "")
  endif()
  set(${result} "${entry}" PARENT_SCOPE)
endfunction()

# The same for Kokkos and Kokkos Kernels 3.4.01 from Debian's source package, patched.
function(oxbench_debian_source result may_download)
  file(GLOB patches "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/kokkos-3.4-*.patch")
  set(key "")
  foreach(patch ${patches})
    file(READ "${patch}" text)
    string(SHA256 key "${key}${text}")
  endforeach()
  string(SUBSTRING "${key}" 0 8 key)
  set(entry "${oxbench_cache}/sources/trilinos-13.2.0-${key}")
  if(may_download AND NOT EXISTS "${entry}" AND NOT "$ENV{OXBENCH_OFFLINE}")
    message(STATUS "Downloading the source package trilinos 13.2.0 with apt")
    oxbench_make_work_folder(work)
    set(archive "${work}/trilinos_13.2.0.orig.tar.gz")
    execute_process(COMMAND "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/apt-download.sh" source trilinos
                    WORKING_DIRECTORY "${work}" OUTPUT_QUIET)
    if(EXISTS "${archive}")
      oxbench_has_hash(intact "${archive}"
                       0ddb47784ba7b8a6b9a07a4822b33be508feb4ccd54301b2a5d10c9e54524b90)
      if(intact)
        set(packages Trilinos-trilinos-release-13-2-0/packages)
        file(ARCHIVE_EXTRACT INPUT "${archive}" DESTINATION "${work}"
             PATTERNS ${packages}/kokkos ${packages}/kokkos-kernels)
        foreach(patch ${patches})
          execute_process(COMMAND patch -p1 --quiet -i "${patch}"
                          WORKING_DIRECTORY "${work}/${packages}/kokkos" COMMAND_ERROR_IS_FATAL ANY)
        endforeach()
        oxbench_publish("${work}/${packages}" "${entry}")
      endif()
    endif()
    file(REMOVE_RECURSE "${work}")
  endif()
  if(NOT EXISTS "${entry}")
    set(entry "")
  endif()
  set(${result} "${entry}" PARENT_SCOPE)
endfunction()

# Sets kokkos_origin (release or debian), kokkos_source and kokkos_kernels_source. `release` is the
# major version of the pinned release to take. What is in the cache wins over a download, so a
# machine keeps the Kokkos that it started with.
function(oxbench_kokkos_sources release)
  foreach(may_download FALSE TRUE)
    if(oxbench_kokkos_choice MATCHES "auto|release")
      oxbench_release_source(core kokkos_${release} ${may_download})
      if(core)
        oxbench_release_source(kernels kokkos_kernels_${release} TRUE)
        set(kokkos_origin release PARENT_SCOPE)
        set(kokkos_source "${core}" PARENT_SCOPE)
        set(kokkos_kernels_source "${kernels}" PARENT_SCOPE)
        return()
      endif()
    endif()
    if(oxbench_kokkos_choice MATCHES "auto|debian")
      oxbench_debian_source(packages ${may_download})
      if(packages)
        set(kokkos_origin debian PARENT_SCOPE)
        set(kokkos_source "${packages}/kokkos" PARENT_SCOPE)
        set(kokkos_kernels_source "${packages}/kokkos-kernels" PARENT_SCOPE)
        return()
      endif()
    endif()
  endforeach()
  oxbench_stop_for_source(Kokkos)
endfunction()
