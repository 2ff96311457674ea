"""When the GPU pays: from which size, after how many calls, and at what cost per launch."""
