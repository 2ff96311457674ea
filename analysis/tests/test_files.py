"""Reading files, and exporting rows."""

import csv
import fcntl
import io
import json
import os
import resource
import subprocess
import sys

import h5py
import numpy as np
import pytest

import oxbench
import oxbench.render.page  # Matplotlib writes its font cache now, not on the full disk below.
from synthetic import passes, row, whole_study
from synthetic import write as write_file


def truncated(path):
    whole = write_file(path, [row()]).read_bytes()
    path.write_bytes(whole[: len(whole) // 2])


def without_a_column(path):
    with h5py.File(write_file(path, [row()]), "a") as file:
        del file["results/time_median_s"]


BAD_FILES = {
    "No such file": lambda path: None,
    "no .h5 file": lambda path: path.mkdir(),
    "not an oxbench": lambda path: path.touch(),
    "not HDF5": lambda path: path.write_text("kernel,n\ndaxpy,1\n"),
    "another kind": lambda path: h5py.File(path, "w").close(),
    "truncated": truncated,
    "time_median_s": without_a_column,
    "version 2 is newer": lambda path: write_file(path, [row()], version=2),
}


@pytest.mark.parametrize("reason", BAD_FILES)
@pytest.mark.parametrize("command", ["summary", "report", "export", "compare"])
def test_a_bad_file_gets_one_line_that_names_it(analyze, write, monkeypatch, command, reason):
    good = write([row()])
    monkeypatch.chdir(good.parent)
    path = good.with_name("bäd file.h5")
    BAD_FILES[reason](path)
    status, out, err = analyze(command, good, path)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert str(path) in err
    assert reason in err
    assert not good.with_name("report.html").exists()


def test_reading_takes_no_lock(write, monkeypatch):
    monkeypatch.setenv("HDF5_USE_FILE_LOCKING", "TRUE")
    path = write([row()])
    with path.open("rb") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        with pytest.raises(OSError, match="lock"):
            h5py.File(path, "r")
        assert len(oxbench.load(path)) == 1


def test_load_keeps_every_row_and_field_once(write, tmp_path):
    first = write([row(n=2**40), row(status="failed")], "a.h5", label="één")
    write([], "deep/empty.h5")
    with h5py.File(write([row()], "deep/b.h5"), "a") as file:
        file["results/added_later"] = [7.0]
    frame = oxbench.load([tmp_path, str(first)])
    assert list(frame["system"]) == ["één", "één", "node1"]
    assert list(frame["status"]) == ["ok", "failed", "ok"]
    assert (frame["n"].dtype, frame["n"][0], frame["added_later"][2]) == ("int64", 2**40, 7)


def test_a_file_without_rows_has_a_summary(summary):
    assert "none" in summary([])


def test_csv_keeps_numbers_exact_and_text_as_text(write, analyze):
    rows = [row(time=1 / 3, checksum=-2.5), row(status="failed", message='=SUM(A1), "x"\nmore')]
    _, out, _ = analyze("export", write(rows, label="@cmd"))
    good, failed = csv.DictReader(io.StringIO(out))
    assert (float(good["time_median_s"]), good["checksum"], good["n"]) == (1 / 3, "-2.5", "1024")
    assert (failed["time_median_s"], failed["message"]) == ("", '\'=SUM(A1), "x"\nmore')
    assert good["label"] == "'@cmd"


def test_json_has_null_for_what_does_not_apply(write, analyze, tmp_path):
    assert analyze("export", write([row()]), "-o", tmp_path / "rows.json")[0] == 0
    (only,) = json.loads((tmp_path / "rows.json").read_text())
    assert (only["n"], only["upload_s"]) == (1024, None)


@pytest.mark.parametrize("command", ["export", "report"])
def test_a_results_file_is_never_written_over(write, analyze, command):
    path = write([row()], "results.hdf5")
    before = path.read_bytes()
    assert analyze(command, path, "-o", path)[0] == 2
    assert path.read_bytes() == before


def test_an_unwritable_output_is_one_line(write, analyze):
    path = write([row()])
    status, _, err = analyze("export", path, "-o", path / "rows.csv")
    assert (status, err.count("\n")) == (1, 1)


def test_text_from_a_file_cannot_steer_the_terminal(summary):
    assert "\x1b" not in summary([row(status="failed", message="\x1b[2J")], label="\x1b]0;x\x07")


def test_the_summary_does_without_the_slow_libraries(write):
    script = (
        "import sys; from oxbench.cli import main; main(sys.argv[1:]);"
        "sys.exit(sorted({'matplotlib', 'pandas', 'scipy'} & sys.modules.keys()) or 0)"
    )
    command = [sys.executable, "-c", script, "summary", write(whole_study())]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def huge(**layout):
    return {"shape": (2**40,), "dtype": "f8"} | layout


BAD_COLUMNS = {
    "text": ("results/time_median_s", {"data": ["a", "b"]}),
    "numbers": ("results/kernel", {"data": [1, 2]}),
    "fractions": ("results/n", {"data": [1.5, np.nan]}),
    "records": ("results/gflops", {"data": np.zeros(2, "f8,f8")}),
    "no ranks": ("results/ranks", {"data": [1, 0]}),
    "matrix": ("results/flops", {"data": np.ones((2, 2))}),
    "scalar": ("results/checksum", {"data": 1.0}),
    "null": ("results/error", {"data": h5py.Empty("f8")}),
    "long": ("results/added_later", {"data": [1, 2, 3]}),
    "short": ("samples/time_s", {"data": [1.0]}),
    "huge": ("results/bytes", huge()),
    "huge chunks": ("rank_times/time_median_s", huge(chunks=(1024,), compression="gzip")),
    "huge samples": ("samples/time_s", huge()),
    "wide": ("results/notes", {"shape": (2,), "dtype": "S2000000000"}),
    "host": ("ranks/host", {"data": [1.0]}),
    "huge deck": ("deck", huge(dtype=h5py.string_dtype())),
    "numeric deck": ("deck", {"data": 1}),
}


@pytest.mark.parametrize("fault", BAD_COLUMNS)
def test_a_bad_column_gets_one_line_that_names_it(write, analyze, fault):
    name, dataset = BAD_COLUMNS[fault]
    path = write([row(), row("dot")])
    with h5py.File(path, "a") as file:
        file.pop(name, None)
        file.create_dataset(name, **dataset)
    status, out, err = analyze("summary", path)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert f"/{name}" in err


def test_a_table_that_is_huge_throughout_is_refused(write, analyze):
    path = write([row()])
    with h5py.File(path, "a") as file:
        for name, dtype in [(name, column.dtype) for name, column in file["results"].items()]:
            del file["results"][name]
            file["results"].create_dataset(name, **huge(dtype=dtype))
    status, _, err = analyze("export", path)
    assert (status, f"declares {2**40} values" in err) == (2, True)


def test_a_large_repacked_file_loads(write):
    path = write([row(), row("dot")])
    with h5py.File(path, "a") as file:
        del file["samples"], file["results/kernel"]
        file["results/kernel"] = np.array([b"daxpy", b"dot"])
        file["samples/time_s"] = np.ones(2**20)
        file.create_dataset("samples/row", data=np.zeros(2**20, int), compression="gzip")
    assert list(oxbench.load(path)["kernel"]) == ["daxpy", "dot"]


def test_passes_and_their_dates_are_exported(write, analyze, tmp_path):
    started = "2026-12-26T16:07:20.123Z"
    write([row()], "a.h5")
    write(passes([1, 2], started=started), "b.h5")
    lines = csv.DictReader(io.StringIO(analyze("export", tmp_path)[1]))
    expected = [("0", ""), ("0", started), ("1", started)]
    assert [(line["repeat"], line["started"]) for line in lines] == expected


@pytest.mark.parametrize(
    ("command", "name"),
    [("export", "out"), ("report", "out"), ("report --figures .", "rate-daxpy-f64.pdf")],
)
def test_a_full_disk_leaves_the_old_file(write, analyze, tmp_path, monkeypatch, command, name):
    path = write([row(n=n) for n in range(1, 4 if "figures" in command else 2)] * 20)
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_text("old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        status, _, err = analyze(*command.split(), path, "-o", "out")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (status, f"cannot write {name}" in err) == (1, True)
    assert (tmp_path / name).read_text() == "old"
    assert set(tmp_path.iterdir()) == {path, tmp_path / name}


def test_links_and_modes_are_kept(write, analyze, tmp_path):
    path, link, target = write([row()]), tmp_path / "link.csv", tmp_path / "target.csv"
    link.symlink_to(target.name)
    assert analyze("export", path, "-o", link)[0] == 0
    assert (link.is_symlink(), target.stat().st_mode) == (True, path.stat().st_mode)
    target.write_text("old")
    target.chmod(0o600)
    assert analyze("export", path, "-o", link)[0] == 0
    assert (link.is_symlink(), target.stat().st_mode & 0o777) == (True, 0o600)
    assert "daxpy" in target.read_text()


def test_a_pipe_is_written_to_and_not_replaced(write, analyze, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with open(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        assert analyze("export", write([row()]), "-o", tmp_path / "pipe")[0] == 0
        assert "daxpy" in pipe.read()


def test_no_command_prints_an_escape(write, analyze):
    escape = "\x1b[2J\x9b\x07"
    ranks = [{"host": escape, "status": "failed"}]
    rows = [*whole_study(), row(scaling="replicated", rank_times=ranks, notes=escape)]
    path = write(rows, f"{escape}.h5", label=escape, machine={"host": escape})
    for arguments in (
        ["summary", path],
        ["summary", "--json", path],
        ["summary", f"{path}.missing"],
        ["export", path],
        ["export", path, "-o", path.with_suffix(".csv")],
        ["compare", write(rows), path],
        ["compare", path, path, path],
        ["advise", path, "--flops=1", "--bytes=1", "--upload=0", "--download=0"],
    ):
        _, out, err = analyze(*arguments)
        assert "[2J" in out + err
        assert not set("\x1b\x9b\x07") & set(out + err)


def test_many_files_keep_their_order_and_a_bad_one_is_named(write, analyze, systems, tmp_path):
    content = write([row()], "000.h5").read_bytes()
    paths = [tmp_path / f"{index:03}.h5" for index in range(120)]
    for path in paths:
        path.write_bytes(content)
    assert systems(tmp_path)[0]["files"] == list(map(str, paths))
    truncated(paths[77])
    status, _, err = analyze("summary", tmp_path)
    assert (status, err.count("\n"), str(paths[77]) in err) == (2, 1, True)
