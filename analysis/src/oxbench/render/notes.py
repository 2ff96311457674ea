"""What the notes of a row mean."""

MEANINGS = {
    "in-cache": "the arrays fit the caches, so this is not the memory's rate",
    "noisy": "the median's 95% interval is wider than 5% of it",
    "few-samples": "there were too few samples for an interval, so 10% is assumed",
    "throttled": "power or heat held the GPU's clock down",
    "busy": "something else was using the cores or the GPU",
    "oversubscribed": "there were more threads than processors",
    "unoptimised": "the kernel was compiled without optimisation (build it as Release)",
    "no-reference": "the kernel has no reference, so this backend's result was only checked for "
    "being finite, written and repeatable",
    "kokkos-tool": "a Kokkos Tools library was loaded, and its work is part of each launch",
    "older-gpu-build": "the program was built for an older GPU, so this one can do more",
    "narrow-binding": "the launcher bound each rank to one core, and left cores idle",
    "shared-gpu": "ranks shared a GPU",
    "reference-blas": "the unoptimised reference BLAS ran, and does not count as the vendor",
    "no-vendor-library": "Kokkos Kernels ran its own code, which does not count as the vendor",
    "old-vendor-kernels": "the vendor's BLAS ran its kernels for an older CPU than this one",
    "idle-vendor-threads": "the vendor's BLAS left most of the threads idle",
    "simulated": "the ranks ran in a simulator, so the time is no real machine's",
    "fell-back": "GEMM could not show that emulation would be accurate enough, so native code ran",
    "small-tile": "GEMM left out its best tile, since Kokkos or the GPU grants too little shared "
    "memory",
}
