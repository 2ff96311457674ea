# Included at the start of a separate project that will import Kokkos. An older Kokkos package
# defines CUDA's targets itself unless they exist, and garbles those of a newer CMake: it joins
# CUDA 13's two include folders into one path.
find_package(CUDAToolkit REQUIRED)
