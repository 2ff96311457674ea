import math
from xml.etree import ElementTree

import numpy as np
import pytest
import tomli

from synthetic import links, network, row

# Each rank of `on_nodes` moves 1 GB in a call, so its GB/s is 1 over its time.
TRIAD = '[[limit]]\nkernel = "triad"\nmin.gbytes_per_s = 8\n'


def on_nodes(times, kernel="triad", backend="openmp", each=(), **fields):
    """A replicated row with a rank on each node. `each` has lists for other fields of a rank."""
    count = len(times)
    lines = [
        {"host": f"node{rank}", "time_median_s": time, "status": "ok" if time > 0 else "failed"}
        | {"gpu_uuid": f"GPU-{rank}" if backend == "cuda" else ""}
        | {name: values[rank] for name, values in dict(each).items()}
        for rank, time in enumerate(times)
    ]
    usual = {"scaling": "replicated", "ranks": count, "nodes": count, "bytes": count * 1e9}
    return row(kernel, backend, time=max(times), **usual | {"rank_times": lines} | fields)


def burn_in(times, minute, **fields):
    started = f"2026-03-01T06:{minute:02}:00.000Z"
    return on_nodes(times, duration_s=60.0, repeat=minute, started=started, **fields)


def failed_call(minute):
    line = {"rank": 2, "host": "node2", "status": "failed"}
    return burn_in([0.1] * 4, minute, status="failed", message="one bit differs", rank_times=[line])


@pytest.fixture
def check(write, analyze, tmp_path):
    """Gives the exit status, the line of each part that fails by its name, and all the output."""

    def run(rows, limits=None, *options):
        files = rows if isinstance(rows, tuple) else (rows,)
        paths = [write(rows, f"{index}.h5") for index, rows in enumerate(files)]
        if limits is not None:
            content = limits if isinstance(limits, bytes) else limits.encode()
            (tmp_path / "limits.toml").write_bytes(content)
            options = ("--limits", tmp_path / "limits.toml", *options)
        status, out, err = analyze("check", *paths, *options)
        assert (
            status == 2
            or "--write-limits" in options
            or out.startswith(("FAIL: ", "NO VERDICT: ") if status else "PASS: ")
        )
        lines = [line[2:].split(": ", 1) for line in out.splitlines() if line.startswith("  ")]
        assert len(dict(lines)) == len(lines)
        return status, dict(lines), out + err

    return run


def test_a_rank_is_judged_by_its_own_time_and_share(check):
    assert check([on_nodes([0.1, 0.125, 0.1])], TRIAD)[:2] == (0, {})
    status, failing, out = check([on_nodes([0.1, 0.2, 0.1])], TRIAD)
    assert (status, list(failing)) == (1, ["host node1"])
    assert failing["host node1"].startswith("gbytes_per_s is 5, below 8 (limits.toml:1), in triad")
    assert out.startswith("FAIL: 1 of 3 hosts failed.")
    assert list(check([on_nodes([0.1, 0.2], scaling="strong")], TRIAD)[1]) == ["host node1"]


def test_nodes_that_are_all_slow_fail_only_against_limits(check):
    assert len(check([on_nodes([0.2] * 4)], TRIAD)[1]) == 4
    status, _, out = check([on_nodes([0.2] * 4)])
    assert status == 0
    assert "Judged against peers." in out


def test_a_near_miss_shows_enough_digits(check):
    assert "is 7.99999, below 8 " in check([on_nodes([1 / 7.99999])], TRIAD)[2]


def test_a_host_gets_one_line_with_its_worst_row(check):
    rows = [burn_in([0.1, time], minute) for minute, time in enumerate([0.1, 0.2, 0.5, 0.25])]
    line = check(rows, TRIAD)[1]["host node1"]
    assert "is 2, below 8" in line
    assert "at 2026-03-01T06:02:00.000Z, the worst of 3 such" in line


def test_telemetry_is_judged_for_each_gpu_and_must_be_there(check):
    limit = '[[limit]]\nbackend = "cuda"\nmax.gpu_temperature_c = 80\n'
    made = on_nodes([0.1] * 3, backend="cuda", each={"gpu_temperature_c": [80, 91, math.nan]})
    failing = check([made], limit)[1]
    assert list(failing) == ["GPU GPU-1 on node1", "GPU GPU-2 on node2"]
    assert "is 91, above 80" in failing["GPU GPU-1 on node1"]
    assert "absent" in failing["GPU GPU-2 on node2"]
    for field in ("power_w", "latency_s", "error"):
        (line,) = check([made], f"[[limit]]\nmax.{field} = 700\n")[1].values()
        assert f"{field} is absent" in line


def test_links_are_judged_one_by_one_and_a_pingpong_as_a_row(check):
    made = links(3, lambda a, b: 9e-6 if (a, b) == (0, 2) else 1e-6)
    failing = check([made], "[[limit]]\nmax.latency_s = 2e-6\n")[1]
    assert list(failing) == ["link node0 to node2"]
    waiting = [{"host": "node0", "time_median_s": 9.0}, {"host": "node1", "time_median_s": 9.0}]
    made = network("pingpong", 10**6, 1e-4, rank_times=waiting)
    assert check([made], "[[limit]]\nmin.gbytes_per_s = 9.9\n")[0] == 0
    ((part, line),) = check([made], "[[limit]]\nmin.gbytes_per_s = 11\n")[1].items()
    assert part.startswith("case pingpong")
    assert "is 10, below 11" in line


@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        ('kernel = ["gemm", "DOT"]', {"gemm", "dot"}),
        ('kernel = "stream"', {"triad", "dot"}),
        ('size = "2^20"', {"triad", "pingpong"}),
        ('size = "1 MiB"', {"pingpong"}),
        ('size = "auto"', {"triad"}),
        ("size = 1e6", {"dot"}),
        ('size = ["1_000_000", "64x32x8"]', {"dot", "gemm"}),
        ("size = 32", set()),
        ('n = "2^20"\nranks = [2]', {"pingpong"}),
    ],
)
def test_fields_choose_the_rows(check, choice, expected):
    rows = [
        row("triad", n=2**20, size="auto"),
        row("dot", n=10**6),
        row("gemm", n=32, m=64, k=8, size="64x32x8"),
        network("pingpong", 2**20, 1e-3),
    ]
    status, failing, _ = check(rows, f"[[limit]]\n{choice}\nmax.time_median_s = 0\n")
    assert status == 1
    assert {part.split()[1] for part in failing} == (expected or {"limits.toml:1"})


def test_a_limit_with_nothing_to_judge_fails(check):
    good, skipped = on_nodes([0.1]), row("triad", "cuda", status="skipped", message="no GPU")
    failing = check([good], TRIAD + TRIAD.replace("triad", "gemm"))[1]
    assert failing == {"limit limits.toml:4": "it matches no row (kernel gemm)"}
    assert "no GPU" in check([good, skipped], TRIAD)[1]["limit limits.toml:1"]
    assert check([good | {"status": "skipped", "rank_times": []}, good], TRIAD)[0] == 0
    assert check([skipped])[0] == check([])[0] == 1


def test_a_skipped_case_fails_on_request(check):
    rows = [on_nodes([0.1] * 2), row("triad", "cuda", status="skipped", message="no GPU")]
    assert check(rows)[0] == 0
    status, failing, _ = check(rows, None, "--no-skips")
    assert (status, list(failing.values())) == (1, ["it was not measured: no GPU"])


def test_a_dry_run_reads_the_limits_and_no_results(analyze, tmp_path):
    limits = tmp_path / "limits.toml"
    for text, status in [(TRIAD, 0), ("[limit]", 2)]:
        limits.write_text(text)
        assert analyze("check", "later.h5", "--limits", limits, "--dry-run")[:2] == (status, "")


@pytest.mark.parametrize("limits", [None, TRIAD])
def test_failed_rows_always_fail(check, limits):
    good = burn_in([0.1] * 4, 0)
    ((part, line),) = check([good, failed_call(7)], limits)[1].items()
    assert part == "host node2"
    assert "failed at 2026-03-01T06:07:00.000Z: one bit differs" in line
    broken = links(4, lambda a, b: math.nan if (a, b) == (1, 3) else 1e-6, status="failed")
    assert list(check([good, broken], limits)[1]) == ["link node1 to node3"]
    (part,) = check([good, row("dot", status="failed", message="it broke")], limits)[1]
    assert part.startswith("case dot")


def test_a_host_that_some_rows_lack_fails(check):
    four, three = on_nodes([0.1] * 4), on_nodes([0.1] * 3)
    others = on_nodes([0.1] * 2, each={"host": ["a", "b"]})
    for second in (three, on_nodes([0.1] * 3, "dot"), links(3, lambda a, b: 1e-6)):
        failing = check(([four], [second]), TRIAD)[1]
        assert list(failing) == ["host node3"]
        assert "missing from" in failing["host node3"]
    assert list(check(([three, three | {"kernel": "dot"}], [others]))[1]) == ["host a", "host b"]
    pingpong = network("pingpong", 8, 1e-6, rank_times=others["rank_times"])
    assert check(([four, three], [others], [pingpong]), TRIAD)[:2] == (0, {})


@pytest.mark.parametrize("note", ["busy", "oversubscribed"])
def test_a_limit_judges_disturbed_rows_with_a_caution(check, note):
    status, _, out = check([on_nodes([0.05, 0.05, 0.1, 0.1], notes=note)], TRIAD)
    assert status == 0
    assert f"Caution: The verdict includes 1 result with the note {note}" in out
    assert list(check([on_nodes([0.05, 0.3, 0.1, 0.1], notes=note)], TRIAD)[1]) == ["host node1"]
    assert check([on_nodes([0.1] * 4, notes=note)], TRIAD, "--strict")[0] == 1
    assert check([on_nodes([0.1] * 4)], TRIAD, "--strict")[0] == 0


@pytest.mark.parametrize("note", ["busy", "oversubscribed"])
def test_ranks_that_share_a_core_neither_pass_nor_fail(check, note):
    status, failing, out = check([on_nodes([3.5, 1, 3.9, 1.1], notes=note)])
    assert (status, failing) == (1, {})
    assert "The host node0 may be slow" in out
    assert "So may host node2. Measure again" in out


def test_among_many_peers_only_the_laggard_fails(check):
    times = np.exp(0.03 * np.random.default_rng(1).standard_normal(256))
    assert check([on_nodes(times)])[0] == 0
    times[7] *= 1.3
    assert list(check([on_nodes(times)])[1]) == ["host node7"]


@pytest.mark.parametrize("notes", ["", "busy"])
def test_without_limits_a_slow_node_is_told_from_a_slow_link(check, notes):
    def failing(is_slow, **fields):
        made = links(6, lambda a, b: 1e-3 if is_slow(a, b) else 1e-4, 10**6, notes=notes, **fields)
        return check([made])[1]

    assert failing(lambda a, b: False) == {}
    assert list(failing(lambda a, b: (a, b) == (1, 4))) == ["link node1 to node4"]
    assert list(failing(lambda a, b: 2 in (a, b), gpus=True)) == ["GPU GPU-2 on node0"]
    ((part, line),) = failing(lambda a, b: 2 in (a, b)).items()
    assert part == "host node2"
    assert line.startswith("gbytes_per_s is 1 on 5 of its 5 links, below ")


def test_a_long_latency_in_a_busy_row_leaves_no_verdict(check):
    def three(notes):
        return [links(3, lambda a, b: 4e-3 if b == 2 else 1e-4, n=8, notes=notes)]

    assert list(check(three(""))[1]) == ["host node2"]
    status, failing, out = check(three("busy"))
    assert (status, failing) == (1, {})
    assert "The host node2 may be slow: latency_s is 0.004" in out


def test_the_ranks_of_a_lone_host_can_fail_it_but_not_pass_it(check):
    assert "No speed was judged" in check([on_nodes([1, 1], each={"host": ["a", "a"]})])[2]
    assert list(check([on_nodes([1, 3], each={"host": ["a", "a"]})])[1]) == ["host a"]


@pytest.mark.parametrize(
    ("text", "line", "reason"),
    [
        ("[[limit]]\nkernel = triad\n", 2, "not valid TOML"),
        ("[[limit]]\nmin.gflops = 1\nmin.gflops = 2\n", 3, "not valid TOML"),
        ("# nothing\n", 1, "no [[limit]]"),
        ("\n[limit]\nmin.gflops = 1\n", 2, "double brackets"),
        ("\n[[limits]]\nmin.gflops = 1\n", 2, "unknown key 'limits'"),
        ('\nkernel = "dot"\n' + TRIAD, 2, "unknown key 'kernel'"),
        (TRIAD + '[[limit]]\nkernel = [\n"dot", # ]\n]\nkernal = "x"\n', 8, "mean 'kernel'?"),
        (TRIAD + "[[limit]]\n[limit.min]\ngflops = 1\ngflop = 1\n", 7, "mean 'gflops'?"),
        (TRIAD + "max.kernel = 1\n", 4, "not a numeric field"),
        (TRIAD + "min_gflops = 1\n", 4, "mean 'min.gflops'?"),
        (TRIAD + "gflops = 1\n", 4, "min.gflops or max.gflops"),
        (TRIAD + "max = 1\n", 4, "needs a field"),
        (TRIAD + 'max = {gflops = "1 TF"}\n', 4, "finite number"),
        (TRIAD + "max.gflops = true\n", 4, "finite number"),
        (TRIAD + "max.gflops = nan\n", 4, "finite number"),
        (TRIAD + f"max.gflops = {10**400}\n", 4, "finite number"),
        (TRIAD + "max.gbytes_per_s = 7\n", 4, "is above max"),
        (TRIAD + '\n[[limit]]\nkernel = "dot"\n', 5, "no bound"),
        (TRIAD + "backend = 3\n", 4, "must be text"),
        (TRIAD + "backend = []\n", 4, "empty list"),
        (TRIAD + 'ranks = "many"\n', 4, "not a number"),
        (TRIAD + 'size = "1M"\n', 4, "not a size"),
        (TRIAD + "size = 0.5\n", 4, "not a size"),
        (TRIAD.encode() + b"# 80 \xb0C\n", 4, "UTF-8"),
    ],
)
def test_a_wrong_limits_file_is_refused_with_its_line(check, text, line, reason):
    status, _, message = check([], text)
    assert status == 2
    assert f"limits.toml:{line}: " in message
    assert reason in message


def test_a_limits_file_from_windows_works(check):
    text = "\ufeff" + f"# 80 °C\n\n{TRIAD}".replace("\n", "\r\n")
    assert "below 8 (limits.toml:3)" in check([on_nodes([0.2])], text)[2]


def test_junit_has_a_case_for_each_part_and_names_stay_text(check, tmp_path):
    odd = 'a<b>&"\x1b[2J\n]]>'
    path = tmp_path / "out.xml"
    made = on_nodes([0.1, 0.2], each={"host": ["node0", odd]})
    _, failing, out = check([made], TRIAD, "--junit", path)
    assert list(failing) == ['host a<b>&" [2J ]]>']
    assert "\x1b" not in out
    root = ElementTree.parse(path).getroot()
    assert (root.tag, root.get("tests"), root.get("failures")) == ("testsuites", "3", "1")
    failures = {case.get("name"): case.find("failure") for case in root.iter("testcase")}
    assert "is 5, below 8" in failures.pop('a<b>&" [2J ]]>').get("message")
    assert failures == {"node0": None, "limits.toml:1": None}
    for precious in ("limits.toml", "0.h5"):
        assert check([made], TRIAD, "--junit", tmp_path / precious)[0] == 2


def test_first_limits_pass_their_run_and_fail_a_slower_one(check, tmp_path):
    def run(slowdown):
        width = {"gpu_link_width": [16.0] * 3}
        return [
            on_nodes([0.1, 0.1, 0.104 * slowdown]),
            on_nodes([0.1] * 2),
            on_nodes([0.1] * 3, 'odd"\n\x7f\U0001f402', "cuda", width, notes="busy"),
            links(3, lambda a, b: 1e-6 * (slowdown if b == 1 else 1), n=8),
            row("triad", status="skipped", scaling="replicated"),
        ]

    path = tmp_path / "first.toml"
    assert check(run(1), None, "--write-limits", path)[0] == 0
    text = path.read_text()
    assert "margin of 10%" in text
    assert "Caution: it was busy" in text
    limits = tomli.loads(text)["limit"]
    assert [limit.get("ranks") for limit in limits] == [3, 2, None, None]
    assert limits[0]["min"] == {"gbytes_per_s": 8.65}
    assert limits[2]["min"]["gpu_link_width"] == 16
    assert check(run(1), text)[0] == check(run(1.09), text)[0] == 0
    assert list(check(run(1.15), text)[1]) == ["host node2", "link node0 to node1"]
    assert check(run(1), None, "--write-limits", path)[0] == 2
    assert path.read_text() == text
    assert check(run(1), None, "--write-limits", tmp_path / "tight.toml", "--margin", "0")[0] == 0
    assert check(run(1), (tmp_path / "tight.toml").read_text())[0] == 0


def test_first_limits_hold_where_two_sizes_name_one_case(check, tmp_path):
    rows = [on_nodes([0.1]), on_nodes([0.2], size="auto")]
    assert check(rows, None, "--write-limits", tmp_path / "first.toml")[0] == 0
    assert check(rows, (tmp_path / "first.toml").read_text())[0] == 0


def test_a_failed_run_gives_no_limits(check, tmp_path):
    for rows in ([burn_in([0.1] * 4, 0), failed_call(1)], [on_nodes([1, 1, 1, 2])]):
        status, _, out = check(rows, None, "--write-limits", tmp_path / "first.toml")
        assert status == 1
        assert "was not written" in out
    assert not (tmp_path / "first.toml").exists()
