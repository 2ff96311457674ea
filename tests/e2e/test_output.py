"""What is printed, and what the results file holds."""

import csv
import fcntl
import io
import math
import os
import pty
import re
import shutil
import struct
import subprocess
import termios
from pathlib import Path

import h5py
import pytest

from program import ANALYZE, BRIEF, HOST, ROOT, command, environment, measure, oxbench, run, table

SMALL = ["--kernel", "triad,gemm", "--size", "8,2^42", "--backend", HOST]
SECTION = (ROOT / "docs/file-format.md").read_text().split("## Row fields")[1].split("\n\n")[1]
DOCUMENTED_FIELDS = " ".join(re.findall(r"^\| `(.*?)`", SECTION, re.M)).split()


def test_json_csv_and_hdf5_hold_the_documented_fields():
    rows = measure(*SMALL, "-o", "r.h5")
    lines = list(csv.DictReader(io.StringIO(oxbench("run", *BRIEF, *SMALL, "--format=csv").stdout)))
    for row, line, saved in zip(rows, lines, table("r.h5")):
        assert sorted(row) == sorted(line) == sorted(saved) == sorted(DOCUMENTED_FIELDS)
        for field, value in row.items():
            if value is None:
                assert line[field] == ""
                assert math.isnan(saved[field])
            else:
                assert saved[field] == value
        assert line["status"] == row["status"]
    assert [row["status"] for row in rows] == ["ok", "skipped"] * 2


def test_the_file_has_its_format_and_provenance_but_no_stray_variable():
    measure(*SMALL, "-o", "r.h5", env={"OMP_WAIT_POLICY": "passive", "MY_TOKEN": "hush-hush"})
    with h5py.File("r.h5") as file:
        assert dict(file.attrs) == {"format": "oxbench-results", "format_version": 1}
        assert {"commit", "compiler", "kokkos_source"} <= set(file["provenance/build"].attrs)
        assert file["provenance/environment"].attrs["OMP_WAIT_POLICY"] == "passive"
        assert (file["results/n"].dtype, file["results/flops"].dtype) == ("int64", "float64")
    with open("r.h5", "rb") as file:
        assert b"hush-hush" not in file.read()


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("", "libother.so"),
        ('const char* bli_info_get_version_str(void) { return "9.9"; }', "BLIS 9.9"),
    ],
)
def test_a_preloaded_blas_is_named_in_place_of_the_linked_one(source, name):
    Path("other.c").write_text("void dgemm_(void) {}\n" + source)
    run([os.environ.get("CC", "cc"), "-shared", "-fPIC", "other.c", "-o", "libother.so"])
    preloaded = {"LD_PRELOAD": Path("libother.so").resolve()}
    measure("--kernel", "copy", "--size", 1, "-o", "r.h5", env=preloaded)
    with h5py.File("r.h5") as file:
        assert file["provenance/build"].attrs["blas"] == name


@pytest.mark.skipif(not shutil.which("h5dump"), reason="needs h5dump")
def test_h5dump_reads_the_file():
    measure(*SMALL, "-o", "r.h5")
    assert '"triad"' in run(["h5dump", "r.h5"]).stdout


def test_a_log_is_narrow_and_has_no_control_codes_or_warnings():
    done = oxbench("run", *BRIEF, "--size", "33,2^42", "--variant", "tuned,vendor")
    assert max(len(line) for line in done.stdout.splitlines()) <= 100
    assert not re.search("[\r\x1b]", done.stdout + done.stderr)
    warning = r"oxbench: warning: something else .*\n" if " busy" in done.stdout else ""
    counts = r"oxbench: \d+ ok, 0 failed, \d+ skipped; saved in \S+\n"
    assert re.fullmatch(warning + counts, done.stderr)


def test_the_table_gives_a_reason_once_for_neighbouring_rows():
    options = ["--kernel", "dot,copy", "--backend", HOST, "--size", "1,2^42"]
    apart = oxbench("run", *BRIEF, *options).stdout
    assert (apart.count("skipped: needs"), apart.count("as above")) == (2, 0)
    options = ["--kernel", "dot", "--backend", HOST, "--size", "1,2,3", "--ranks", 3]
    together = oxbench("run", *BRIEF, *options, status=1).stdout
    assert (together.count("skipped: needs 3"), together.count("skipped, as above")) == (1, 2)


def test_a_terminal_shows_progress():
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 100, 0, 0))
    words = command("run", *BRIEF, "--kernel", "dot", "--size", "1,2", "--backend", HOST)
    subprocess.run(words, stdout=theirs, stderr=theirs, env=environment(TERM="xterm"), check=True)
    os.close(theirs)
    with os.fdopen(ours, "rb", buffering=0) as terminal:
        assert re.search(rb"\[2/2\] dot .* left\r\x1b\[K", terminal.read(4096))


def test_the_analysis_reads_a_real_run():
    measure(*SMALL, "-o", "r.h5")
    assert re.search(r"gemm +f64", run([*ANALYZE, "summary", "r.h5"]).stdout)
