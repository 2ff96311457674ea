"""A ReFrame test that measures each node's memory bandwidth, and lets `check` judge it.

oxbench and oxbench-analyze must be on the PATH. Each task takes a whole node. Set a variable with
-S, as in -S num_tasks=16.
"""

import os
import shlex
from pathlib import Path

import reframe as rfm
import reframe.utility.sanity as sn
from reframe.core.builtins import performance_function, run_before, sanity_function, variable


@rfm.simple_test
class OxbenchTriad(rfm.RunOnlyRegressionTest):
    limits = variable(str, value=str(Path(__file__).with_name("limits.toml")))
    size = variable(str, value="auto")

    valid_systems = ["*"]  # noqa: RUF012 (ReFrame copies these lists for each test)
    valid_prog_environs = ["*"]  # noqa: RUF012
    num_tasks_per_node = 1
    exclusive_access = True
    executable = "oxbench"

    @run_before("run")
    def use_every_core(self) -> None:
        """A launcher may bind a task to one core. Variables suit whichever one the site has."""
        self.env_vars |= {
            "SLURM_CPU_BIND": "none",
            "OMPI_MCA_hwloc_base_binding_policy": "none",
            "PRTE_MCA_hwloc_default_binding_policy": "none",  # Open MPI 5
        }
        self.prerun_cmds = ["unset OMP_NUM_THREADS KOKKOS_NUM_THREADS"]

    @run_before("run")
    def write_commands(self) -> None:
        options = f"--kernel triad --backend openmp --scaling replicated --size {self.size}"
        self.executable_opts = ["run", *options.split(), "-o", "results.h5"]
        limits = shlex.quote(os.path.abspath(self.limits))
        # ReFrame runs these once, after the parallel job, in the test's own folder.
        self.postrun_cmds = [
            f"oxbench-analyze check results.h5 --limits {limits} --junit verdict.xml",
            "oxbench-analyze export results.h5 --per rank -o ranks.json",
        ]
        self.keep_files = ["results.h5", "verdict.xml"]

    @sanity_function
    def every_node_passes(self) -> object:
        faults = sn.evaluate(sn.extractall(r"(?m)^(?:FAIL|NO VERDICT): .*(?:\n.+)*", self.stdout))
        # ReFrame takes a message for a format string.
        message = "\n".join(faults).replace("{", "{{").replace("}", "}}")
        return sn.assert_found(r"^PASS: ", self.stdout, message or "check gave no verdict")

    @performance_function("GB/s")
    def slowest_node(self) -> object:
        return sn.min(sn.extractall(r'"gbytes_per_s": ([^,]+),', "ranks.json", 1, float))
