import csv
import io
import json

import pytest

from oxbench.results.rows import CASE_COLUMNS, Case
from synthetic import links, network, row
from test_check import burn_in, failed_call, on_nodes


def test_a_line_for_each_rank(write, analyze):
    waiting = [{"host": "node0", "time_median_s": 9.0}]
    each = {"host": ["=a", "b"], "power_w": [300.0, 310.0]}
    path = write([on_nodes([0.1, 0.25], each=each), network("pingpong", 8, 1, rank_times=waiting)])
    lines = csv.DictReader(io.StringIO(analyze("export", path, "--per", "rank")[1]))
    fields = ("kernel", "row", "rank", "host", "gbytes_per_s", "power_w")
    assert [tuple(line[name] for name in fields) for line in lines] == [
        ("triad", "0", "0", "'=a", "10.0", "300.0"),
        ("triad", "0", "1", "b", "4.0", "310.0"),
        ("pingpong", "1", "0", "node0", "", ""),
    ]


def test_a_line_for_each_link(write, analyze):
    path = write([row(), links(3, lambda a, b: a + b)])
    lines = json.loads(analyze("export", path, "--per", "link", "--format", "json")[1])
    assert [(line["host"], line["peer_host"], line["latency_s"]) for line in lines] == [
        ("node0", "node1", 1),
        ("node0", "node2", 2),
        ("node1", "node2", 3),
    ]
    (header,) = analyze("export", write([row()]), "--per", "link")[1].splitlines()
    assert header.split(",") == list(lines[0])


def test_prometheus_gets_the_latest_of_each_series_in_base_units(write, analyze, tmp_path):
    parser = pytest.importorskip("prometheus_client.parser")
    odd = 'a"b\\n{},é'
    each = {"host": [odd, "node1", "node2", "node3"], "gpu_clock_mhz": [1500.0] * 4}
    rows = [burn_in([0.5] * 4, 9, each=each), failed_call(3), burn_in([0.1] * 4, 0, each=each)]
    rows += [links(2, lambda a, b: 1e-6), row(status="skipped"), row("ilp", parameter=2.0)]
    paths = write(rows, label="two\nlines"), write(rows, "again.h5", label="two\nlines")
    assert analyze("export", *paths, "-o", tmp_path / "oxbench.prom")[0] == 0
    families = list(parser.text_string_to_metric_families((tmp_path / "oxbench.prom").read_text()))
    samples = [sample for family in families for sample in family.samples]
    assert len({family.name for family in families}) == len(families)
    assert len({(s.name, *sorted(s.labels.items())) for s in samples}) == len(samples)

    def values(name, by="host"):
        return {s.labels[by]: s.value for s in samples if s.name == f"oxbench_{name}"}

    assert values("rank_bytes_per_second")[odd] == 2e9
    assert values("rank_gpu_clock_hertz")[odd] == 1.5e9
    assert values("rank_start_time_seconds")[odd] == 1772345340
    assert values("rank_ok") == {odd: 1, "node1": 1, "node2": 0, "node3": 1}
    assert values("row_ok", "kernel") == {"triad": 0, "links": 1, "daxpy": 0, "ilp": 1}
    assert values("link_latency_seconds", "peer_host") == {"node1": 1e-6}
    assert values("rank_power_watts") == {}
    only_links = analyze("export", *paths, "--format", "prometheus", "--per", "link")[1]
    assert "oxbench_link_ok" in only_links
    assert "oxbench_rank" not in only_links


def test_every_field_of_a_case_is_a_column():
    columns = {*Case._fields} - {"shape", "burn_in"} | {"size", "m", "n", "k"}
    assert sorted(CASE_COLUMNS) == sorted(columns)
