import json

import pytest

from synthetic import modelled, offload_study, probe_study, row


def options_for(made):
    names = {"flops": "flops", "bytes": "bytes", "upload": "upload_bytes"}
    names |= {"download": "download_bytes", "type": "type"}
    return [f"--{option}={made[field]}" for option, field in names.items()]


@pytest.fixture
def advise(write, analyze):
    def run(rows, *options):
        status, out, err = analyze("advise", write(rows), "--json", *options)
        assert (status, err) == (0, "")
        (found,) = json.loads(out)["systems"]
        return found, {(one["side"], one["data"]): one for one in found["predictions"]}

    return run


@pytest.mark.parametrize(
    ("kernel", "n", "type_name", "bound"),
    [
        ("daxpy", 3 * 10**7, "f64", "memory"),
        ("daxpy", 10**10, "f64", "memory"),
        ("dot", 10**8, "f32", "memory"),
        ("gemm", 5000, "f32", "compute"),
        ("daxpy", 100, "f64", "launch"),
    ],
)
def test_a_kernel_that_was_not_measured_is_predicted(advise, kernel, n, type_name, bound):
    offloaded = modelled(kernel, "cuda", n, type=type_name, data="pinned")
    _, found = advise(offload_study(["triad"]) + probe_study(), *options_for(offloaded))
    cpu = min(modelled(kernel, b, n, type=type_name)["time_median_s"] for b in ("serial", "openmp"))
    assert found["CPU", "resident"]["total_s"] == pytest.approx(cpu, rel=0.1)
    assert found["GPU", "resident"]["total_s"] == pytest.approx(offloaded["compute_s"], rel=0.02)
    assert found["GPU", "pinned"]["total_s"] == pytest.approx(offloaded["time_median_s"], rel=0.02)
    assert found["GPU", "resident"]["bound"] == bound


@pytest.mark.parametrize(("reuse", "winner"), [(2, None), (3, "GPU")])
def test_the_verdict_turns_at_the_stated_reuse(advise, reuse, winner):
    kernel = options_for(modelled("daxpy", "cuda", 2**28, data="pinned"))
    found, by_side = advise(offload_study() + probe_study(), *kernel, f"--reuse={reuse}")
    assert found["winner"] == winner
    assert by_side["GPU", "pinned"]["turning_reuse"] == 3
    assert by_side["GPU", "pinned"]["bound"] == "transfer"


def test_the_cpu_is_never_named_for_code_that_was_not_measured(advise, write, analyze):
    rows, call = offload_study() + probe_study(), modelled("daxpy", "cuda", 2**28, data="pinned")
    found, _ = advise(rows, *options_for(call))
    assert found["break_even_s"] == pytest.approx(call["time_median_s"], rel=0.01)
    said = " ".join(analyze("advise", write(rows), *options_for(call))[1].split())
    assert "wins if a call takes your CPU code over 132 ms" in said
    assert "oxbench-analyze forecast" in said


KERNEL = ["--flops", "2e9", "--bytes", "2^33", "--upload", "1_000_000", "--download", "8"]


def test_missing_rows_name_their_deck_and_give_no_verdict(write, analyze):
    status, out, _ = analyze("advise", write(probe_study()), *KERNEL)
    assert status == 0
    assert "well-tuned" in out
    assert "inputs/offload.toml" in out
    assert "times as fast" not in out


def test_rates_from_the_cache_are_not_extrapolated(write, analyze):
    peaks = [made for made in probe_study() if made["kernel"] == "peak"]
    status, _, err = analyze("advise", write([*peaks, row(n=4096, notes="in-cache")]), *KERNEL)
    assert status == 2
    assert "inputs/stream.toml" in err


@pytest.mark.parametrize("wrong", ["--flops=-1", "--bytes=nan", "--reuse=0", "--upload=9^999"])
def test_a_wrong_amount_is_refused(write, analyze, wrong):
    status, _, err = analyze("advise", write(probe_study()), *KERNEL, wrong)
    assert status == 2
    assert wrong.split("=")[1] in err


@pytest.mark.parametrize(
    ("moved", "has_verdict"),
    [((4e11, 1e11), False), ((0, 4e11), False), ((0, 0), False), ((1e9, 1e9), True)],
)
def test_data_that_does_not_fit_the_gpu(write, analyze, moved, has_verdict):
    path = write(offload_study() + probe_study(), machine={"gpu_memory_bytes": 80e9})
    options = ["--flops=1e9", f"--upload={moved[0]}", f"--download={moved[1]}"]
    status, out, _ = analyze("advise", path, "--bytes=4e11", *options)
    assert (status, "times as fast" in out) == (0, has_verdict)
    assert "does not fit" in " ".join(out.split())
    assert "fit" not in analyze("advise", path, *KERNEL)[1]
