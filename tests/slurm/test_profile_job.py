"""`oxbench profile` under srun."""

from pathlib import Path

import h5py


def test_each_task_of_two_nodes_saves_its_own_profile(cluster):
    Path("job.sh").write_text(
        '#!/bin/sh\nsrun "$OXBENCH_BIN_DIR/oxbench" profile -o p -- "$OXBENCH_BIN_DIR/profiled"\n'
    )
    cluster("submit -N2 --ntasks-per-node=1 -c1 --time=5 job.sh")
    for rank, host in enumerate(["n1", "n2"]):
        with h5py.File(f"p/rank-{rank}-of-2.0.profile.h5") as file:
            assert (file["process"].attrs["rank"], file["process"].attrs["host"]) == (rank, host)
            calls = dict(zip(file["events/label"], file["events/calls"]))
        assert calls[b"step"] == 10
