"""forecast, on a machine that follows synthetic.MODEL, so that each answer can be worked out."""

import json
from pathlib import Path

import pytest

import synthetic
from synthetic import LINK, MODEL, offload_study, probe_study, row, stencil
from synthetic_profiles import event, write_profile

SAMPLE = next(Path(__file__).resolve().parents[1].glob("sample/*.h5"))
GIB = 2**30
CPU_LAUNCH, CPU_BANDWIDTH, CPU_PEAK = MODEL["openmp"]
GPU_LAUNCH, GPU_BANDWIDTH, GPU_PEAK = MODEL["cuda"]
MACHINE_ROWS = [
    *offload_study(["triad"]),
    row("dot", "cuda", 16, GPU_LAUNCH),
    *(made for made in probe_study() if made["kernel"] == "peak"),
]


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    path = tmp_path_factory.mktemp("forecast") / "machine.h5"
    return synthetic.write(path, MACHINE_ROWS, machine={"gpu_memory_bytes": 64 * GIB})


@pytest.fixture
def profile(tmp_path):
    def save(*events, serial_s=0.0, **own):
        elapsed_s = serial_s + sum(one["self_s"] for one in events if one["kind"] != "region")
        usual = {"cpu": "Ox 9000", "threads": 8, "peak_bytes": 8 * GIB, "elapsed_s": elapsed_s}
        return write_profile(tmp_path / "profile", events, **usual | own).parent

    return save


@pytest.fixture
def forecast(analyze, machine):
    """Gives the entries of --json, and the text."""

    def run(work, *options):
        outputs = [
            analyze("forecast", work, "--on", machine, *options, *form) for form in (["--json"], [])
        ]
        assert [(status, err) for status, _, err in outputs] == [(0, "")] * 2
        return json.loads(outputs[0][1])["forecasts"], " ".join(outputs[1][1].split())

    return run


def near(value):
    return pytest.approx(value, rel=0.02)


STREAMING = event("sweep", {0.05: 100})
SHORT = event("tiny", {CPU_LAUNCH: 10**6})


def test_streaming_kernels_gain_the_ratio_of_the_bandwidths(forecast, profile):
    (whole, kernel), said = forecast(profile(STREAMING))
    gain = GPU_BANDWIDTH / CPU_BANDWIDTH
    assert whole["speedup"] == {"value": near(gain), "low": near(gain / 2), "high": near(gain * 2)}
    assert whole["speedup"]["high"] <= 4 * whole["speedup"]["low"]
    assert (whole["name"], whole["bound"], whole["fits_gpu"]) == ("app", "kernels", True)
    assert (kernel["name"], kernel["cpu_s"], kernel["gpu_s"]) == ("sweep", 5, near(5 / gain))
    assert "app would be about 20 (9.9 to 40) times as fast as on 8 threads" in said
    assert "8 GiB of data fit the GPU's 64 GiB" in said
    assert "tune the kernels, above all sweep" in said


def test_time_that_streaming_all_data_cannot_explain_is_arithmetic(forecast, profile):
    (whole, _), _ = forecast(profile(event("force", {100.0: 1}), peak_bytes=GIB))
    # Scalar code reaches a quarter of the peak there, and halfway to that is a factor of 2.
    assert whole["speedup"]["value"] == near(2 * GPU_PEAK / CPU_PEAK)


def test_serial_code_stays_and_its_region_is_named(forecast, profile):
    region = event("read the mesh", {4.0: 1}, "region", "")
    (whole, *_), said = forecast(profile(STREAMING, region, serial_s=5.0))
    assert (whole["speedup"]["value"], whole["bound"]) == (near(10 / 5.25), "serial code")
    assert "move serial code into kernels, above all the region read the mesh" in said
    assert "Halving that part gives a speed-up of 3.6" in said
    _, said = forecast(profile(STREAMING, region, serial_s=9.0))
    assert "read the mesh" not in said
    assert "pushRegion" in said


def test_short_kernels_lose_to_their_launches(forecast, profile):
    (whole, _), said = forecast(profile(SHORT))
    assert whole["speedup"]["value"] == near(CPU_LAUNCH / GPU_LAUNCH)
    assert "So the CPU wins. It would be bound by its 1,000,000 launches" in said


@pytest.mark.parametrize(
    ("copy", "crosses"),
    [
        ({"source_label": "x", "aliased_bytes": 100 * GIB}, True),
        ({"source_label": "x_mirror"}, True),
        ({"source_label": "y"}, False),
    ],
)
def test_copies_to_a_mirror_cross_the_link(forecast, profile, copy, crosses):
    copies = event("x", {1e-3: 100}, "copy", "Host", bytes=100 * GIB, source_space="Host", **copy)
    (whole, *_), said = forecast(profile(STREAMING, copies))
    expected_s = 100 * GIB / LINK["pageable"] if crosses else 0.1 / 20 + 100 * 5e-6
    assert whole["gpu_parts_s"]["copies"] == near(expected_s)
    assert ("keep data on the GPU, and copy it less often, above all x" in said) == crosses


def test_allocations_in_a_loop_count(forecast, profile):
    temporary = event("temporary", {1: 10**6}, "allocation", "Host", self_s=0.0, total_s=0.0)
    (whole, *_), said = forecast(profile(STREAMING, temporary))
    assert whole["gpu_parts_s"]["allocations"] == near(10**6 * (5e-6 + 2 * GPU_LAUNCH))
    assert "reuse them, above all temporary" in said


def test_a_kernel_on_serial_beside_openmp_stays_on_the_host(forecast, profile):
    (whole, *_), _ = forecast(profile(STREAMING, event("setup", {1.0: 1}, space="serial")))
    assert whole["gpu_parts_s"]["serial code"] == near(1)


def test_one_thread_is_set_against_one_threads_bandwidth(forecast, profile):
    (whole, _), said = forecast(profile(event("sweep", {0.05: 100}, space="serial"), threads=0))
    assert whole["speedup"]["value"] == pytest.approx(GPU_BANDWIDTH / MODEL["serial"][1], rel=0.05)
    assert "used 1 of 8 cores, which flatters the GPU" in said


def test_ranks_share_their_hosts_bandwidth_and_get_a_gpu_each(forecast, profile):
    for rank in range(2):
        folder = profile(STREAMING, threads=4, rank=rank, ranks=2)
    (whole, _), said = forecast(folder)
    assert whole["speedup"]["value"] == near(2 * GPU_BANDWIDTH / CPU_BANDWIDTH)
    assert "one Hen 100 for each of its 2 ranks" in said


def test_data_that_does_not_fit_is_said_first(forecast, profile):
    (whole, _), said = forecast(profile(STREAMING, peak_bytes=100 * GIB))
    assert not whole["fits_gpu"]
    assert "- Its 100 GiB of data do not fit the GPU's 64 GiB" in said


def test_another_cpu_needs_its_own_results(analyze, forecast, profile, machine, write):
    work = profile(STREAMING, machine={"cpu": "Ox 9000", "cpu_cores": 4}, threads=4)
    status, _, err = analyze("forecast", work, "--on", machine)
    assert status == 2
    assert "--cpu-from" in err
    assert "may be far off" in forecast(work, "--cpu-from", machine)[1]

    host = (made for made in MACHINE_ROWS if made["backend"] != "cuda")
    slower = [
        made | {"time_median_s": 3 * made["time_median_s"], "threads": min(made["threads"], 4)}
        for made in host
    ]
    own = write(slower, "own.h5", machine={"cpu_cores": 4})
    (whole, _), said = forecast(work, "--cpu-from", own)
    assert whole["speedup"]["value"] == near(3 * GPU_BANDWIDTH / CPU_BANDWIDTH)
    assert "Cautions" not in said


@pytest.mark.parametrize(
    ("lacks", "named"),
    [
        (lambda made: made["backend"] == "cuda", "anything on a GPU"),
        (lambda made: made["variant"] == "scalar", "the CPU's scalar multiply-add rate"),
        (lambda made: made["data"] == "pageable", "the cost of a small copy"),
        (lambda made: made["kernel"] == "triad" and not made["notes"], "memory bandwidth"),
    ],
)
def test_missing_rows_name_the_deck(analyze, profile, write, lacks, named):
    rows = [made for made in MACHINE_ROWS if not lacks(made)]
    status, out, err = analyze("forecast", profile(STREAMING), "--on", write(rows))
    assert (status, out) == (2, "")
    assert named in err
    assert "inputs/quick.toml" in err


def test_work_that_cannot_be_forecast_is_refused(analyze, profile, machine, write):
    def refusal(work):
        status, _, err = analyze("forecast", work, "--on", machine)
        assert status == 2
        return err

    assert "ran on cuda already" in refusal(profile(event("sweep", {1.0: 1}, space="cuda")))
    assert "no Kokkos kernel" in refusal(profile(serial_s=1.0))
    assert "no valid result of a kernel of your own" in refusal(write([row()]))
    assert "measure it again" in refusal(write([stencil("openmp", 64)]))


def measured(n, slowdown=1, launches=1, **fields):
    arrays = {"input_bytes": 8 * n**3, "output_bytes": 8 * n**3, "memory_bytes": 16 * n**3}
    return stencil("openmp", n, slowdown, launches=launches, **arrays | fields)


def test_a_kernel_has_a_forecast_for_each_data_mode_at_its_largest_size(forecast, write):
    entries, said = forecast(write([measured(64), measured(512)]))
    assert [one["data"] for one in entries] == ["resident", "pageable", "pinned", "pipelined"]
    for one in entries[:3]:
        real = stencil("cuda", 512, 1, data=one["data"])
        assert (one["name"], one["n"]) == ("stencil", 512)
        assert one["gpu_s"] == near(real["time_median_s"])
    assert "about 3 calls repay one round trip" in said


def test_slow_cpu_code_can_lose_even_to_a_gpu_that_copies(forecast, write):
    pinned = [forecast(write([measured(512, slowdown)]))[0][2] for slowdown in (1, 8)]
    assert pinned[0]["speedup"]["high"] < 1 < pinned[1]["speedup"]["low"]


def test_each_launch_of_a_call_counts(forecast, write):
    solver = measured(8, launches=100) | {"time_median_s": 100 * CPU_LAUNCH}
    (resident, *_), said = forecast(write([solver]))
    assert resident["speedup"]["value"] == near(CPU_LAUNCH / GPU_LAUNCH)
    assert "Launches bound it" in said

    queued = write([row("triad", "cuda", 16, GPU_LAUNCH / 4, launch="queued")], "queued.h5")
    (resident, *_), _ = forecast(write([solver]), "--on", queued)
    assert resident["gpu_s"] == near(50 * GPU_LAUNCH)


def test_the_sample_suffices_and_labels_stay_text_in_the_page(analyze, profile, tmp_path):
    label = "<script>$x^$ [bold]\x1b[2J"
    work, page = profile(event(label, {0.05: 100}), cpu=""), tmp_path / "forecast.html"
    status, out, _ = analyze("forecast", work, "--on", SAMPLE, "-o", page)
    assert status == 0
    assert "<script>$x^$ [bold] [2J" in out
    assert "<script>" not in page.read_text()
    assert 'alt="app, now and on the GPU"' in page.read_text()
