# shellcheck shell=bash disable=SC2154  # root and venv come from common.sh
# The virtual environment that holds oxbench-analyze and pytest.

# Prints a Python that can make it. On a cluster, python3 is often the oldest of several.
find_python() {
  local python
  for python in python3 python3.{14,13,12,11,10,9}; do
    if "$python" -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 9))' 2>/dev/null; then
      echo "$python"
      return
    fi
  done
}

# An environment holds absolute paths, so it is made anew when the checkout has moved.
python_stamp() { echo "$root" && cat "$root/analysis/pyproject.toml"; }

set_up_python() {
  if python_stamp | cmp -s - "$venv/stamp" && "$venv/bin/python" -c '' 2>/dev/null; then return; fi
  local python
  python=$(find_python)
  if [[ -z $python ]]; then
    say "oxbench-analyze needs Python 3.9 or later, with venv (Debian and Ubuntu: python3-venv)"
    return 1
  fi
  say "installing oxbench-analyze into $venv"
  logged "$python" -m venv --clear "$venv" &&
    pip_install 'pip>=21.3' &&
    pip_install --editable "$root/analysis" pytest pytest-xdist &&
    python_stamp >"$venv/stamp"
}

# Compiling every module now would take longer than compiling those that get used.
pip_install() {
  logged "$venv/bin/python" -m pip install --quiet --disable-pip-version-check --retries 1 \
    --no-compile --prefer-binary "$@"
}
