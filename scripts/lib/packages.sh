# shellcheck shell=bash
# System packages. A need is tested by trying it, so that a module counts as much as a package.

cxx() { ${CXX:-c++} "$@" >/dev/null 2>&1; }
have_header() { cxx -E -x c++ - <<<"#include <$1>" || [[ -e /usr/include/$1 ]]; }
have_blas() {
  [[ -n ${BLA_VENDOR:-}${MKLROOT:-} ]] || pkg-config --exists openblas 2>/dev/null ||
    cxx -x c++ - -o /dev/null -lopenblas <<<"int main() {}"
}
have_hdf5() { have h5cc || have h5pcc || [[ -n ${HDF5_ROOT:-} ]] || have_header hdf5.h; }
have_hwloc() { pkg-config --exists hwloc 2>/dev/null || have_header hwloc.h; }

# Fills `required` and `optional` with the Debian and Ubuntu names of what is missing.
find_missing_packages() {
  required=() optional=()
  cxx --version || required+=(g++)
  have "${CC:-cc}" || required+=(gcc)
  have cmake || required+=(cmake)
  have make || have ninja || required+=(make)
  have patch || required+=(patch)
  have mpicxx || have_header mpi.h || required+=(libopenmpi-dev)
  have_hdf5 || required+=(libhdf5-dev)
  have_hwloc || required+=(libhwloc-dev)

  [[ -n $(find_python) ]] || optional+=(python3-venv)
  [[ -d /etc/ssl/certs ]] || optional+=(ca-certificates)
  have_blas || optional+=(libopenblas-openmp-dev)
  have h5dump || optional+=(hdf5-tools)
  have_header CLI/CLI.hpp || optional+=(libcli11-dev)
  have_header fmt/format.h || optional+=(libfmt-dev)
  have_header nlohmann/json.hpp || optional+=(nlohmann-json3-dev)
  have_header toml++/toml.h || optional+=(libtomlplusplus-dev)
  have_header gmock/gmock.h || optional+=(libgmock-dev)
}

# Installs those of the named packages that this release of the system has.
apt_install() {
  local as_root=(env DEBIAN_FRONTEND=noninteractive) available=() package
  ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
  logged "${as_root[@]}" apt-get update -qq ||
    say "apt-get update failed; going on with the lists there are"
  for package; do
    if [[ $(apt-cache show "$package" 2>/dev/null) ]]; then available+=("$package"); fi
  done
  ((${#available[@]})) || return 0
  say "installing ${available[*]}"
  local install=("${as_root[@]}" apt-get install -y -qq --no-install-recommends "${available[@]}")
  if [[ ${OXBENCH_LOG:-} ]]; then logged "${install[@]}"; else "${install[@]}" >/dev/null; fi
}

may_install() {
  have apt-get || return 1
  ((EUID != 0)) || return 0
  # Nobody is asked for a password over something that the build can do without.
  ((${#required[@]})) && have sudo && [[ -t 0 ]] || return 1
  local answer
  read -rp "oxbench: install $* with sudo? [y/N] " answer
  [[ $answer == [yY]* ]]
}

# Fails, with a list, if something that the build needs is still missing.
set_up_packages() {
  [[ -z ${CXX:-} ]] || cxx --version || die "CXX is '$CXX', which does not run"
  find_missing_packages
  local missing=(${required[@]+"${required[@]}"} ${optional[@]+"${optional[@]}"})
  if ((${#missing[@]})) && may_install "${missing[@]}"; then
    apt_install "${missing[@]}" || say "apt-get could not install them"
    find_missing_packages
  fi
  ((${#optional[@]} == 0)) || say "optional, and not installed: ${optional[*]}"
  ((${#required[@]})) || return 0
  say "missing (by their Debian and Ubuntu names): ${required[*]}"
  say "load modules that provide them, or have root run: apt-get install ${required[*]}"
  return 1
}
