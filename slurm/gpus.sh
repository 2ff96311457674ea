# shellcheck shell=bash
# Which GPUs this node has, by their vendors' own tools. The build's scripts read this file too.

nvidia_gpus() { nvidia-smi -L 2>/dev/null | grep -c '^GPU'; }

amd_gpus() {
  PATH=$PATH:${ROCM_PATH:-/opt/rocm}/bin rocminfo 2>/dev/null | grep -cE 'Device Type: +GPU'
}

# Those with f64, which leaves out most laptops'.
intel_gpus() {
  ONEAPI_DEVICE_SELECTOR=level_zero:gpu sycl-ls --verbose 2>/dev/null | grep -c 'Aspects *: gpu .*fp64'
}

# Prints the backend for this node's GPUs and their number, or fails if there are none.
node_gpus() {
  local vendor count
  for vendor in nvidia:cuda amd:hip intel:sycl; do
    count=$("${vendor%:*}_gpus") || true
    ((count == 0)) || { echo "${vendor#*:} $count" && return; }
  done
  return 1
}
