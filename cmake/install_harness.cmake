# Installs oxbench::harness. It works only with the libraries that it was compiled against, so the
# package names their files and searches for none. That also spares a user of the kernels alone.

function(oxbench_export_property property value)
  if(value)
    set_property(TARGET oxbench_harness APPEND PROPERTY ${property} "$<INSTALL_INTERFACE:${value}>")
  endif()
endfunction()

# Makes users link the files behind these libraries. One from the cache goes along, since a cache
# may be deleted. The package itself finds Kokkos, which brings OpenMP, and CUDA.
function(oxbench_export_libraries)
  foreach(library ${ARGV})
    string(REGEX REPLACE "^\\$<LINK_ONLY:(.*)>$" "\\1" library "${library}")
    string(FIND "${library}" "${oxbench_cache}/built/" place_of_cache)
    if(place_of_cache EQUAL 0)
      install(FILES "${library}" DESTINATION ${bundle_folder})
      get_filename_component(name "${library}" NAME)
      oxbench_export_property(INTERFACE_LINK_LIBRARIES "$<INSTALL_PREFIX>/${bundle_folder}/${name}")
    elseif(NOT TARGET "${library}" OR library MATCHES "^(Kokkos::kokkos|CUDA::.*)$")
      oxbench_export_property(INTERFACE_LINK_LIBRARIES "${library}")
    elseif(NOT library MATCHES "^OpenMP::")
      get_target_property(type ${library} TYPE)
      if(NOT type STREQUAL INTERFACE_LIBRARY)
        get_target_property(file ${library} LOCATION)
        oxbench_export_libraries("${file}")
      endif()
      if(NOT type STREQUAL SHARED_LIBRARY)
        get_property(needed TARGET ${library} PROPERTY INTERFACE_LINK_LIBRARIES)
        oxbench_export_libraries(${needed})
      endif()
      get_property(options TARGET ${library} PROPERTY INTERFACE_LINK_OPTIONS)
      oxbench_export_property(INTERFACE_LINK_OPTIONS "${options}")
    endif()
  endforeach()
endfunction()

set_target_properties(oxbench_harness PROPERTIES EXPORT_NAME harness)
install(TARGETS oxbench_harness EXPORT oxbench_targets)
oxbench_install_headers(
  harness/harness.hpp harness/program.hpp
  measure/checking.hpp measure/inputs.hpp measure/setup.hpp measure/workload.hpp
  backends/spaces.hpp
  parallel/communicator.hpp parallel/mpi.hpp
  model/array.hpp model/case.hpp model/choices.hpp model/errors.hpp model/kernel.hpp model/row.hpp
  model/telemetry.hpp model/types.hpp)

set(bundle_folder ${CMAKE_INSTALL_LIBDIR}/oxbench)
oxbench_export_libraries(oxbench_vendor_libraries fmt::fmt HDF5::HDF5 MPI::MPI_CXX hwloc::hwloc
                         Threads::Threads ${CMAKE_DL_LIBS})
if(fmt_source)
  install(FILES "${fmt_source}/LICENSE" DESTINATION ${bundle_folder} RENAME LICENSE-fmt)
endif()
if(kokkos_kernels_source AND TARGET Kokkos::kokkoskernels)
  install(FILES "${kokkos_kernels_source}/LICENSE" DESTINATION ${bundle_folder}
          RENAME LICENSE-kokkos-kernels)
endif()

# A user's kernel is compiled as ours are, and may call MPI.
oxbench_export_property(INTERFACE_COMPILE_OPTIONS "$<${for_host}:${cpu_flag}>")
oxbench_export_property(INTERFACE_COMPILE_OPTIONS "${exact_math}")
foreach(kind INCLUDE_DIRECTORIES COMPILE_DEFINITIONS COMPILE_OPTIONS)
  get_property(value TARGET MPI::MPI_CXX PROPERTY INTERFACE_${kind})
  oxbench_export_property(INTERFACE_${kind} "${value}")
endforeach()
