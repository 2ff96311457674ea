"""What a plan says before anything runs."""

from pathlib import Path

from program import DEVICE, HOST, ROOT, measure, oxbench, plan


def test_a_dry_run_skips_what_the_run_would_skip():
    options = ["--kernel", "gemm", "--type", "i8", "--size", "2x2x131072,2", "--backend", HOST]
    long, short = plan(*options)
    assert (long["status"], short["status"]) == ("skipped", "planned")
    assert long["message"] == measure(*options)[0]["message"]


def test_gpu_is_whichever_device_the_build_has():
    (row,) = plan("--kernel", "dot", "--backend", "gpu")
    assert (row["backend"], row["status"]) == (
        (DEVICE, "planned") if DEVICE else ("cuda", "skipped")
    )


def test_a_results_file_named_as_text_is_refused():
    assert "is HDF5" in oxbench("run", "--dry-run", "-o", "rows.CSV", status=2).stderr


def test_no_shipped_deck_names_a_vendors_backend():
    assert not [
        deck for deck in Path(ROOT, "inputs").rglob("*.toml") if '"cuda"' in deck.read_text()
    ]
