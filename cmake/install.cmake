# What `cmake --install` and CPack deliver: the program with its decks, job scripts, examples and
# manual, and the kernels and the harness as libraries.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

function(oxbench_install_headers)
  foreach(header ${ARGV})
    get_filename_component(folder ${header} DIRECTORY)
    install(FILES src/${header} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/oxbench/${folder})
  endforeach()
endfunction()

if(TARGET oxbench)
  install(TARGETS oxbench)
  install(TARGETS oxbench_profile DESTINATION ${CMAKE_INSTALL_BINDIR}/../lib/oxbench)
  install(DIRECTORY examples inputs slurm DESTINATION ${CMAKE_INSTALL_DATADIR}/oxbench
          USE_SOURCE_PERMISSIONS PATTERN build EXCLUDE)
  include(cmake/install_harness.cmake)
endif()
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES README.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/oxbench)
set_target_properties(oxbench_kernels PROPERTIES EXPORT_NAME kernels)
install(TARGETS oxbench_kernels EXPORT oxbench_targets
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/oxbench)
oxbench_install_headers(
  # A user includes these,
  kernels/dot.hpp kernels/expressions.hpp kernels/gemm/gemm.hpp kernels/invert/invert.hpp
  kernels/numbers.hpp kernels/transform.hpp
  # and they include these.
  kernels/compat.hpp kernels/device.hpp kernels/for_each.hpp kernels/gemm/strided.hpp
  kernels/locks.hpp kernels/pack.hpp
  kernels/pack_loop.hpp kernels/views.hpp)
install(EXPORT oxbench_targets NAMESPACE oxbench:: DESTINATION ${package_folder})

# The library works only with the Kokkos that it was built on. A cached copy goes along with it,
# since a cache may be deleted.
set(kokkos_package "${Kokkos_DIR}")
if(NOT site_kokkos)
  set(kokkos_folder ${CMAKE_INSTALL_LIBDIR}/oxbench/kokkos)
  set(kokkos_package ${kokkos_folder}/lib/cmake/Kokkos)
  install(DIRECTORY "${kokkos_prefix}/" DESTINATION ${kokkos_folder} USE_SOURCE_PERMISSIONS)
  install(FILES "${kokkos_source}/LICENSE" DESTINATION ${kokkos_folder})
endif()
configure_package_config_file(cmake/oxbenchConfig.cmake.in package/oxbenchConfig.cmake
                              INSTALL_DESTINATION ${package_folder} PATH_VARS kokkos_package)
write_basic_package_version_file(package/oxbenchConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(DIRECTORY "${PROJECT_BINARY_DIR}/package/" DESTINATION ${package_folder})

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME oxbench-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
include(CPack)
