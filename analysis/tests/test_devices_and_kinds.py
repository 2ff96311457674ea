"""The fields `device` and `kind` decide what a row is, and its names do not."""

import json

import h5py

import oxbench
import synthetic
from oxbench.render.canvas import build
from oxbench.topics.offload import plots
from oxbench.topics.offload.summary import Findings
from synthetic import row


def renamed(rows, field, names):
    return [made | {field: names.get(made[field], made[field])} for made in rows]


def test_backends_of_any_name_give_the_same_summary(summary):
    rows = synthetic.whole_study()
    text = summary(renamed(rows, "backend", {"cuda": "hip", "openmp": "hpx"}))
    assert text.replace("hip", "cuda").replace("hpx", "openmp") == summary(rows)


def test_kernels_of_any_name_give_the_same_summary(summary):
    rows = synthetic.offload_study()
    text = summary(renamed(rows, "kernel", {"gemm": "syrk", "daxpy": "scal"}))
    assert text.replace("syrk", "gemm").replace("scal", "daxpy") == summary(rows)


def test_another_device_is_neither_a_gpu_nor_the_cpu(summary, findings):
    rows = [
        made | {"backend": "sycl", "device": "other"} if made["device"] == "gpu" else made
        for made in synthetic.offload_study(["daxpy"]) + synthetic.probe_study()
    ]
    text = summary(rows)
    assert "The sycl device against 8 of 8 cores" in text
    assert "GPU" not in text
    assert "Hen 100" not in text
    assert "peak f64 400 GFLOP/s" in text
    assert {best["share_of_nominal"] for best in findings(rows)["best_rates"]} == {None}
    (plot,) = plots.plot_break_even(Findings(synthetic.in_memory(rows)))
    figure = build(plot)
    labels = [text.get_text() for text in figure.legends[0].texts]
    assert "GPU" not in " ".join([plot.title, figure.axes[1].get_ylabel(), *labels])


def test_network_rows_have_a_rate_and_enter_nothing_else(findings, write, analyze, tmp_path):
    links = [
        row("pingpong", backend, n, 1e-6, kind="network", flops=0, bytes=n, ranks=ranks)
        for backend in ("openmp", "cuda")
        for n in (8, 2**20, 2**30)
        for ranks in (2, 4)
    ]
    found = findings(links)
    rates = [(best["unit"], best["share_of_nominal"]) for best in found["best_rates"]]
    assert rates == [("GB/s", None)] * 2
    assert found["devices"] == found["break_even"] == found["scaling"] == []
    assert analyze("report", write(links), "-o", tmp_path / "r.html")[0] == 0


def test_older_files_get_both_fields(write, analyze):
    rows = [row("triad", "cuda"), row("gemm", "serial"), row("invert"), row("latency")]
    path = write(rows)
    before = analyze("summary", "--json", path)
    with h5py.File(path, "r+") as file:
        del file["results/device"], file["results/kind"]
    expected = [["gpu", "vector"], ["host", "matrix"], ["host", "matrix"], ["host", "probe"]]
    assert oxbench.load(path)[["device", "kind"]].to_numpy().tolist() == expected
    exported = json.loads(analyze("export", "--format=json", path)[1])
    assert [[one["device"], one["kind"]] for one in exported] == expected
    assert analyze("summary", "--json", path) == before
