"""What limits the hardware, and where the user's kernels stand under those roofs."""
