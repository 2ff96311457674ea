"""`oxbench profile` on tests/support/profiled_main.cpp, and on programs without Kokkos."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import h5py
import pytest

from program import ANALYZE, BIN, DEVICE, command, environment, needs, oxbench, run, table

PROFILED = BIN / "profiled"
LIBRARY = BIN.parent / "lib/oxbench/liboxbench_profile.so"
KOKKOS_IS_SHARED = "libkokkoscore" in run(["ldd", PROFILED], status=None).stdout
NOT_STARTED = "holds no Kokkos itself" if KOKKOS_IS_SHARED else "ended before Kokkos::initialize"
FIRST = "p/run.0.profile.h5"
QUIET = {"OMP_NUM_THREADS": 2, "OMP_WAIT_POLICY": "passive", "OMP_PROC_BIND": "false"}
MPIRUN = ["mpirun", "-n", 3, "--bind-to", "none"]


def profile(*words, env=None, before=(), **options):
    return oxbench("profile", "-o", "p", *before, "--", *words, env=QUIET | (env or {}), **options)


def python(code):
    return [sys.executable, "-S", "-c", code]


def events(path=FIRST):
    return {(line["kind"], line["label"]): line for line in table(path, "events")}


def facts(path=FIRST, group="process"):
    with h5py.File(path, locking=False) as file:
        return dict(file[group].attrs)


def summary():
    (found,) = json.loads(run([*ANALYZE, "summary", "--json", "p"]).stdout)["profiles"]
    return found


@contextmanager
def started(*words):
    """In a process group of its own, as a job is."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    words = command("profile", "-o", "p", "--", *words)
    with subprocess.Popen(words, env=environment(**QUIET), start_new_session=True, **pipes) as job:
        try:
            yield job
        finally:
            if job.poll() is None:
                os.killpg(job.pid, signal.SIGKILL)


def wait_until_saved(key):
    for _ in range(1200):
        with suppress(OSError, KeyError):
            if events()[key]["self_s"] > 0:
                return
        time.sleep(0.1)
    pytest.fail(f"{key} was never saved")


def check_solve(path, steps):
    found = events(path)
    calls = {key: line["calls"] for key, line in found.items()}
    assert calls.items() >= {
        ("for", "step"): steps,
        ("reduce", "sum"): 3,
        ("scan", "prefix"): 3,
        ("region", "solve"): 1,
        ("copy", "saved"): 2,
        ("copy", "x"): 1,
        ("allocation", "x"): 1,
        ("allocation", "sums"): 3,
        ("allocation", "saved"): 1,
    }.items()  # fmt: skip
    # The two without a label are called by their types.
    ours = [n for (kind, label), n in calls.items() if kind == "for" and "scenes" in label]
    assert ours == [1, 1]
    copy = found["copy", "saved"]
    assert (copy["source_label"], copy["space"], copy["bytes"]) == ("x", "Host", 16000)
    assert (found["allocation", "sums"]["bytes"], copy["max_bytes"]) == (48000, 8000)
    assert (found["copy", "small"]["aliased_bytes"], copy["aliased_bytes"]) == (80, 0)
    assert [line["nested_calls"] for (_, label), line in found.items() if "Fill" in label] == [1]
    assert found["for", "step"]["nested_calls"] == 0

    lines, bins = table(path, "events"), table(path, "histogram")
    for index, line in enumerate(lines):
        if line["kind"] != "allocation" and not DEVICE:  # which times only some calls
            own = [one for one in bins if one["event"] == index]
            assert sum(one["calls"] for one in own) == line["calls"]
            assert sum(one["total_s"] for one in own) == pytest.approx(line["total_s"])
    assert sum(line["self_s"] for line in lines) <= facts(path)["elapsed_s"]
    assert facts(path)["ended"] == "finalize"


def test_one_rank_is_counted_exactly():
    done = profile(PROFILED, "solve", 10)
    assert done.stdout == "22000\n"
    assert "oxbench-analyze summary p" in done.stderr
    assert os.listdir("p") == ["run.0.profile.h5"]
    check_solve(FIRST, 10)
    if not DEVICE:  # x and sums, and perhaps Kokkos's own buffer for the reductions
        (host,) = table(FIRST, "memory")
        own = sum(e["max_bytes"] for e in table(FIRST, "events") if "Kokkos::" in e["label"])
        assert 24000 <= host["peak_bytes"] <= 24000 + own
    names = {line["name"] for line in summary()["events"]}
    assert {"step", "scenes::Scale/scenes::Doubling"} <= names
    assert any("lambda" in name and len(name) < 40 for name in names)


@pytest.mark.parametrize("outermost", ["mpirun", "oxbench"])
def test_three_ranks_are_counted_exactly(outermost):
    if outermost == "mpirun":
        profile(PROFILED, "mpi", 10, ranks=3)
    else:
        profile(*MPIRUN, PROFILED, "mpi", 10)
    files = {facts(path)["rank"]: path for path in Path("p").iterdir()}
    assert sorted(files) == [0, 1, 2]
    for rank, path in files.items():
        check_solve(path, 10 * (rank + 1))
    found = summary()
    assert found["ranks"] == 3
    assert [line["calls"] for line in found["events"] if line["name"] == "step"] == [60]


@needs("serial")
def test_threads_and_nested_kernels_lose_no_call_and_count_no_time_twice():
    profile(PROFILED, "threads", 2000)
    found = events()
    assert found["for", "threaded"]["calls"] == found["region", "worker"]["calls"] == 6000
    assert found["for", "inner"]["calls"] == found["for", "inner"]["nested_calls"] == 2000
    assert sum(line["self_s"] for line in found.values()) <= facts()["elapsed_s"]


def test_labels_without_end_are_pooled():
    profile(PROFILED, "labels", 5000)
    calls = {label: line["calls"] for (kind, label), line in events().items() if kind == "for"}
    assert (len(calls), calls["step 1999"], calls["step #"], calls["late"]) == (2002, 1, 3000, 1)


@pytest.mark.parametrize(
    ("label", "saved"),
    [("f", "f"), ("<b>Größe/2</b>", "<b>Größe/2</b>"), ("a\udcff\n\x1b", r"a\xff\n\x1b")],
)
def test_a_label_stays_text(label, saved):
    profile(PROFILED, "label", env={"LABEL": label})
    assert events()["for", saved]["name"] == saved


def test_exit_without_finalize_loses_nothing():
    profile(PROFILED, "exit", 7, status=3)
    assert (events()["for", "step"]["calls"], facts()["ended"]) == (7, "exit")
    assert facts(group="run")["exit"] == "exit code 3"


def test_a_forked_child_does_not_write_over_its_parent():
    profile(PROFILED, "fork")
    assert (os.listdir("p"), facts()["ended"]) == (["run.0.profile.h5"], "")


def test_each_program_of_a_script_has_a_file():
    profile("sh", "-c", 'cd / && "$0" solve 1 && "$0" solve 2', PROFILED)
    assert [events(f"p/run.{n}.profile.h5")["for", "step"]["calls"] for n in (0, 1)] == [1, 2]


@pytest.mark.parametrize("end", [signal.SIGABRT, signal.SIGKILL])
def test_a_crash_or_a_killed_job_keeps_what_came_before(end):
    with started("sh", "-c", 'ulimit -c 0; exec "$0" stall 7', PROFILED) as job:
        wait_until_saved(("for", "stalled"))
        if end == signal.SIGKILL:
            os.killpg(job.pid, end)
        job.stdin.close()
        assert job.wait() == -end
    assert events()["for", "step"]["calls"] == 7
    assert "had not reached Kokkos::finalize" in run([*ANALYZE, "summary", "p"]).stdout


def test_input_output_arguments_and_exit_code_pass_through():
    words = ["-o", "--", "[a,b]", "", "--help", "a b"]
    script = 'cat; printf "%s|" "$@"; echo said >&2; exit 42'
    done = profile("sh", "-c", script, "sh", *words, input="typed\n", status=42)
    assert done.stdout == "typed\n" + "|".join(words) + "|"
    assert done.stderr.startswith("said\n")


def test_the_program_inherits_the_callers_cores_signals_and_files():
    probe = "grep -E 'Cpus_allowed:|SigIgn|SigBlk' /proc/self/status; ls /proc/self/fd"
    caller = ["sh", "-c", 'trap "" HUP; exec "$@"', "sh"]
    bound = {"OMP_PROC_BIND": "true"}
    direct = run([*caller, "sh", "-c", probe], env=bound)
    wrapped = run([*caller, *command("profile", "-o", "p", "sh", "-c", probe)], env=bound)
    assert wrapped.stdout == direct.stdout


# Real-time signals queue, so that a second delivery cannot hide in the first.
ECHO_SIGNALS = """
import signal
wanted = {signal.SIGRTMIN, signal.SIGRTMIN + 1}
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
print("ready", flush=True)
while True:
    print(signal.sigwaitinfo(wanted).si_signo - signal.SIGRTMIN, flush=True)
"""


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_arrives_once(send):
    with started(*python(ECHO_SIGNALS)) as job:
        assert job.stdout.readline() == "ready\n"
        send(job.pid, signal.SIGRTMIN)
        assert job.stdout.readline() == "0\n"
        os.kill(job.pid, signal.SIGRTMIN + 1)
        assert job.stdout.readline() == "1\n"
        job.terminate()
        assert (job.stdout.read(), job.wait()) == ("", -signal.SIGTERM)


def test_the_program_does_not_outlive_the_command():
    with started(*python(ECHO_SIGNALS)) as job:
        job.stdout.readline()
        job.kill()
        assert job.stdout.read() == ""


def test_a_profile_is_replaced_only_with_force():
    profile(PROFILED, "solve", 1)
    Path("p/notes.h5").touch()
    assert "add --force" in profile(PROFILED, "solve", 2, status=2).stderr
    assert "add --force" in profile(PROFILED, "solve", 2, ranks=2, status=2).stderr
    assert sorted(os.listdir("p")) == ["notes.h5", "run.0.profile.h5"]
    profile(PROFILED, "solve", 2, ranks=2, before=["--force"])
    ranks = [f"rank-{rank}-of-2.0.profile.h5" for rank in (0, 1)]
    assert sorted(os.listdir("p")) == ["notes.h5", *ranks]


@pytest.mark.parametrize(
    ("words", "variables", "status", "message"),
    [
        ([], {}, 2, "needs a program"),
        (["./absent"], {}, 127, "cannot run ./absent: No such file"),
        (["true"], {}, 0, "true holds no Kokkos"),
        ([PROFILED, "usage"], {}, 0, NOT_STARTED),
        ([PROFILED], {"KOKKOS_TOOLS_LIBS": "a.so"}, 2, "KOKKOS_TOOLS_LIBS=a.so sets another tool"),
        ([PROFILED], {"KOKKOS_PROFILE_LIBRARY": "a.so"}, 2, "unset it"),
        ([PROFILED, "--kokkos-tools-libs=a.so"], {}, 2, "sets another tool"),
    ],
)
def test_no_profile_has_a_cause(words, variables, status, message):
    assert message in profile(*words, env=variables, status=status).stderr
    assert not list(Path().glob("p/*"))


@pytest.mark.parametrize(
    ("text", "message", "variables"),
    [
        (b"--kokkos-help", "Kokkos_ENABLE_LIBDL=ON", 2),
        (b"--kokkos-tools-libs", "no process loaded", 1),  # 3.7 warns of the older variable
    ],
)
def test_the_programs_file_tells_which_kokkos_it_has(text, message, variables):
    shutil.copy("/bin/sh", "app")
    with Path("app").open("ab") as file:
        file.write(text)
    done = profile("./app", "-c", "env")
    assert message in done.stderr
    assert done.stdout.count(LIBRARY.name) == variables


def test_a_folder_that_cannot_be_made_stops_it_before_the_program():
    Path("p").touch()
    done = profile("echo", "ran", status=2)
    assert (done.stdout, "cannot write to p" in done.stderr) == ("", True)


def test_the_library_needs_only_the_runtime():
    needed = re.findall(r"NEEDED.*\[(?:lib)?([a-z_+]+)", run(["readelf", "-d", LIBRARY]).stdout)
    assert set(needed) <= {"stdc++", "gcc_s", "m", "c", "ld", "pthread"}


# Stands in for Kokkos with a GPU, and prints each fence that the library asks for.
PRETENDED_GPU = """
import os
from ctypes import *
class Space(Structure): _fields_ = [("name", c_char * 64)]
class Actions(Structure): _fields_ = [("fence", CFUNCTYPE(None, c_uint32)), ("_", c_void_p * 31)]
tool, handle = CDLL(os.environ["KOKKOS_TOOLS_LIBS"]), c_uint64()

@CFUNCTYPE(None, c_uint32)
def fence(_):
    own = c_uint64()
    tool.kokkosp_begin_fence(b"for the tool", 2 << 24, byref(own))
    print("fence", end=" ")
    tool.kokkosp_end_fence(own)

tool.kokkosp_init_library(0, c_uint64(20240906), 0, None)
tool.kokkosp_provide_tool_programming_interface(1, Actions(fence))
"""
ONE_OF_EACH = """
for label, backend in (b"host", 1), (b"device", 2):
    tool.kokkosp_begin_parallel_for(label, (backend << 24) + 1, byref(handle))
    print(label.decode(), end=" ")
    tool.kokkosp_end_parallel_for(handle)
tool.kokkosp_begin_deep_copy(Space(b"Cuda"), b"d", b"1", Space(b"Host"), b"h", b"2", c_long(2**33))
print("copy", end=" ")
tool.kokkosp_end_deep_copy()
tool.kokkosp_begin_fence(b"the program's", 2 << 24, byref(handle))
tool.kokkosp_end_fence(handle)
tool.kokkosp_pop_profile_region()
tool.kokkosp_finalize_library()
"""


def test_only_a_devices_work_is_fenced():
    printed = profile(*python(PRETENDED_GPU + ONE_OF_EACH)).stdout
    assert printed == "host fence device fence fence copy fence "
    assert {key: (line["space"], line["calls"]) for key, line in events().items()} == {
        ("for", "host"): ("openmp", 1),
        ("for", "device"): ("cuda", 1),
        ("copy", "d"): ("Cuda", 1),
        ("fence", "the program's"): ("cuda", 1),
        ("fence", "(other work on the device)"): ("", 2),
    }
    assert "copied 8 GiB to the device" in run([*ANALYZE, "summary", "p"]).stdout


# Short kernels, then a pause of the host, then a long wait in a fence, each after an untimed call.
MANY_SHORT_KERNELS = """
import time
def launch(calls):
    for _ in range(calls):
        tool.kokkosp_begin_parallel_for(b"short", 2 << 24, byref(handle))
        tool.kokkosp_end_parallel_for(handle)
launch(20000)
tool.kokkosp_push_profile_region(b"serial")
time.sleep(0.1)
tool.kokkosp_pop_profile_region()
launch(100)
tool.kokkosp_begin_fence(b"the program's", 2 << 24, byref(handle))
time.sleep(0.1)
tool.kokkosp_end_fence(handle)
tool.kokkosp_finalize_library()
"""


def test_a_devices_short_kernels_are_all_counted_and_seldom_fenced():
    fences = profile(*python(PRETENDED_GPU + MANY_SHORT_KERNELS)).stdout.count("fence")
    found = events()
    assert found["for", "short"]["calls"] == 20100
    assert 32 <= fences < 20100
    # An untimed call hides neither pause. It can take for itself less than the samples' spacing.
    assert found["region", "serial"]["self_s"] > 0.097
    assert sum(line["self_s"] for (kind, _), line in found.items() if kind == "fence") > 0.097
    assert sum(line["self_s"] for line in found.values()) <= facts()["elapsed_s"]
