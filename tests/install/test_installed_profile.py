"""An installed oxbench finds its own tool library."""

import h5py


def test_it_profiles_a_program(run, build, prefix, tmp_path):
    script = 'echo "$KOKKOS_TOOLS_LIBS" && "$0"'
    words = ["profile", "-o", tmp_path, "--", "sh", "-c", script, build / "bin/profiled"]
    assert run(prefix / "bin/oxbench", *words).stdout.startswith(f"{prefix}/lib/")
    with h5py.File(tmp_path / "run.0.profile.h5") as file:
        assert b"step" in list(file["events/label"])
