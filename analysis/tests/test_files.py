"""Reading files, and exporting rows."""

import csv
import fcntl
import io
import json
import subprocess
import sys

import h5py
import pytest

import oxbench
from synthetic import row, whole_study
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
