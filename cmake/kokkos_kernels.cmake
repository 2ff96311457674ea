# Provides Kokkos::kokkoskernels, if it can be had. It must have been built on the Kokkos in use, so
# it comes from the same place. One that fails costs only its rows.

function(oxbench_warn_of_kokkos_kernels error)
  message(WARNING "${error}\nWithout Kokkos Kernels, the vendor rows that go through it are skipped. "
                  "-DOXBENCH_KOKKOS_KERNELS=OFF saves trying again.")
endfunction()

# Sets `result` to the folder of the first of the site's packages that works, or to nothing.
function(oxbench_site_kokkos_kernels result)
  # No package has this version, so this lists them all and loads none.
  set(chosen "${KokkosKernels_DIR}")
  find_package(KokkosKernels 0 EXACT CONFIG QUIET)
  set(KokkosKernels_DIR "${chosen}" CACHE PATH "The site's Kokkos Kernels" FORCE)
  list(TRANSFORM KokkosKernels_CONSIDERED_CONFIGS REPLACE "/[^/]*$" "" OUTPUT_VARIABLE folders)
  list(REMOVE_DUPLICATES folders)

  set(options "")
  foreach(name Kokkos_DIR CMAKE_CXX_STANDARD CMAKE_CXX_EXTENSIONS CMAKE_CXX_FLAGS
               CMAKE_EXE_LINKER_FLAGS CMAKE_PREFIX_PATH CMAKE_TOOLCHAIN_FILE)
    string(APPEND options "set(${name} [[${${name}}]] CACHE STRING \"\")\n")
  endforeach()
  set(work "${PROJECT_BINARY_DIR}/site_kokkos_kernels")
  set(error "")
  foreach(folder ${folders})
    if(NOT OXBENCH_KOKKOS_KERNELS_TRIED STREQUAL "${folder} on ${Kokkos_DIR}")
      message(STATUS "Trying the Kokkos Kernels in ${folder}")
      file(WRITE "${work}/options.cmake" "${options}")
      oxbench_build_subproject(error site-kokkos-kernels
        "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/site_kokkos_kernels" "${work}"
        -C "${work}/options.cmake" "-DKokkosKernels_DIR=${folder}")
      file(REMOVE_RECURSE "${work}")
      if(error)
        continue()
      endif()
      set(OXBENCH_KOKKOS_KERNELS_TRIED "${folder} on ${Kokkos_DIR}" CACHE INTERNAL "")
    endif()
    set(${result} "${folder}" PARENT_SCOPE)
    return()
  endforeach()
  if(error)
    oxbench_warn_of_kokkos_kernels("${error}")
  endif()
  set(${result} "" PARENT_SCOPE)
endfunction()

if(parent_kokkos)
  if(TARGET Kokkos::kokkoskernels)
    get_target_property(folder Kokkos::kokkoskernels SOURCE_DIR)
    get_directory_property(KokkosKernels_VERSION DIRECTORY "${folder}" DEFINITION KokkosKernels_VERSION)
  endif()
elseif(site_kokkos)
  oxbench_site_kokkos_kernels(folder)
  if(folder)
    set(KokkosKernels_DIR "${folder}")
    find_package(KokkosKernels CONFIG REQUIRED NO_DEFAULT_PATH)
  endif()
elseif(kokkos_kernels_source)
  set(options ADD_DEFAULT_ETI=OFF INST_LAYOUTLEFT=ON ENABLE_TPL_LAPACK=OFF ENABLE_TPL_CUSPARSE=OFF
              ENABLE_TPL_CUSOLVER=OFF ENABLE_TPL_CUBLAS=${OXBENCH_CUDA}
              ENABLE_ALL_COMPONENTS=OFF ENABLE_COMPONENT_BLAS=ON)
  list(TRANSFORM options PREPEND -DKokkosKernels_)
  if(BLAS_FOUND)
    # Naming the symbols' form saves needing a Fortran compiler.
    list(APPEND options -DKokkosKernels_ENABLE_TPL_BLAS=ON "-DF77_BLAS_MANGLE=(name,NAME) name ## _"
         ${blas_location})
  endif()
  oxbench_try_cached_build(prefix error kokkos-kernels "${kokkos_kernels_source}"
    "-DKokkos_DIR=${Kokkos_DIR}" -DCMAKE_CXX_STANDARD=${kokkos_standard} ${options})
  if(error)
    oxbench_warn_of_kokkos_kernels("${error}")
  else()
    find_package(KokkosKernels CONFIG REQUIRED NO_DEFAULT_PATH PATHS "${prefix}")
    unset(KokkosKernels_DIR CACHE)
    unset(Kokkos_DIR CACHE)
  endif()
endif()
