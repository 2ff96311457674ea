"""GEMM that is emulated on the i8 units, beside the native one."""
