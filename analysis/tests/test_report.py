import contextlib
import html
import json
import os
import pty
import re
import shutil
import subprocess
import sys

import pytest

import synthetic
from oxbench.cli import main
from oxbench.render import page as report
from synthetic import row

HOSTILE = "<script>alert(1)</script> $\\frac{$ ../é"

# Shows the report at the width of a phone and of a desktop, and writes down what it measures.
FRAME = """<body><script>
for (const width of [360, 1280]) {
  const frame = document.createElement("iframe");
  Object.assign(frame, {src: "report.html", width, height: 800});
  frame.onload = () => {
    const page = frame.contentDocument, root = page.documentElement;
    document.body.insertAdjacentText("beforeend", "MEASURED " + JSON.stringify({
      overflow: root.scrollWidth - root.clientWidth,
      images: page.images.length,
      broken: [...page.images].filter(image => !image.naturalWidth).length,
      scripts: page.scripts.length,
      name: page.querySelector("h3").textContent,
    }) + " END");
  };
  document.body.append(frame);
}
</script>"""


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    results = synthetic.write(folder / "results.h5", synthetic.whole_study(), label=HOSTILE)
    assert main(["report", str(results), "-o", str(folder / "report.html")]) == 0
    return folder / "report.html"


def test_the_page_has_every_family_and_needs_nothing_else(page):
    text = page.read_text(encoding="utf-8")
    assert re.findall(r'<h2 id="(\w+)"', text) == ["findings", "plots", "machine", "rows"]
    assert re.findall(r'<summary>(.*)</summary>\n<div class="gallery">', text) == [
        "Backends side by side", "Why", "Rate against size", "CPU against GPU", "Reuse",
        "Upload, kernel and download", "Launch cost", "Scaling", "Outliers", "Rooflines", "Probes",
    ]  # fmt: skip
    assert all(link.startswith(("#", "data:")) for link in re.findall('(?:src|href)="(.*?)"', text))
    assert "<script" not in text


def test_the_page_works_in_chromium(page, tmp_path):
    browser = shutil.which("chromium") or pytest.skip("Chromium is not installed")
    frame = page.with_name("frame.html")
    frame.write_text(FRAME)
    command = [
        browser, "--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage",
        "--disable-background-networking", "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND", "--allow-file-access-from-files",
        f"--user-data-dir={tmp_path}", "--dump-dom", frame.as_uri(),
    ]  # fmt: skip
    dom = subprocess.run(command, check=True, capture_output=True, timeout=180).stdout.decode()
    measured = [json.loads(html.unescape(m)) for m in re.findall(r"MEASURED (\{.*?\}) END", dom)]
    images = page.read_text(encoding="utf-8").count("<img")
    expected = {"overflow": 0, "images": images, "broken": 0, "scripts": 0, "name": HOSTILE}
    assert measured == [expected] * 2


def test_figures_are_written_inside_their_folder_whatever_the_label(write, analyze, tmp_path):
    files = write([row()], "a.h5", label=HOSTILE), write([row(n=2**p) for p in range(3)], "b.h5")
    figures = tmp_path / "figures"
    assert analyze("report", *files, "-o", tmp_path / "r.html", "--figures", figures)[0] == 0
    written = {path.name: path.read_bytes()[:4] for path in figures.iterdir()}
    assert written == {
        f"{stem}.{suffix}": signature
        for stem in ("backends-f64-vector-kernels", "node1-rate-daxpy-f64")
        for suffix, signature in (("pdf", b"%PDF"), ("png", b"\x89PNG"))
    }


def test_failed_rows_are_listed_and_never_plotted(write, analyze, tmp_path):
    path = write([row(n=2**power, status="failed", message="wrong sum") for power in range(5)])
    assert analyze("report", path, "-o", tmp_path / "r.html")[0] == 0
    text = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "wrong sum" in text
    assert "<img" not in text
    assert "Plots" not in text


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ({"notes": "unoptimised"}, "5 results with the note unoptimised"),
        ({"status": "failed"}, "case failed"),
    ],
)
def test_figures_that_cannot_be_drawn_are_explained(fault, reason, write, analyze, tmp_path):
    path = write([row(n=2**power, **fault) for power in range(5)])
    status, _, err = analyze("report", path, "-o", tmp_path / "r.html", "--figures", tmp_path / "f")
    assert status == 2
    assert "--figures: these results give no plot" in err
    assert reason in err
    assert list(tmp_path.iterdir()) == [path]


def test_the_page_says_how_many_plots_did_not_fit(write, analyze, tmp_path, monkeypatch):
    monkeypatch.setattr(report, "MOST_PLOTS", 2)
    path = write([row(kernel, n=n) for kernel in ("copy", "dot", "triad") for n in (1, 2, 4)])
    analyze("report", path, "-o", tmp_path / "r.html")
    assert "2 more did not fit" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_plots_can_be_chosen_by_name(write, analyze, tmp_path):
    path, figures = write(synthetic.offload_study()), tmp_path / "figures"
    command = ("report", path, "-o", tmp_path / "r.html", "--figures", figures, "--plots")
    assert analyze(*command, "Break-even gemm,rate-dot")[0] == 0
    assert {file.stem for file in figures.iterdir()} == {"break-even-gemm-f64", "rate-dot-f64"}
    status, _, err = analyze(*command, "rate,rooflin")
    assert status == 2
    assert "no plot has 'rooflin' in its name" in err
    assert "break-even-dot-f64" in err


def test_the_page_says_that_it_lists_only_the_first_rows(write, analyze, tmp_path, monkeypatch):
    monkeypatch.setattr(report, "MOST_ROWS", 2)
    analyze("report", write([row(n=7, repeat=n) for n in range(5)]), "-o", tmp_path / "r.html")
    listed = (tmp_path / "r.html").read_text(encoding="utf-8").partition('<h2 id="rows"')[2]
    assert "5 results" in listed
    assert "These are the first 2." in listed
    assert listed.count("daxpy") == 2


def test_progress_shows_on_a_terminal_only(write, tmp_path):
    path = write([row(n=2**power) for power in range(3)])
    command = [sys.executable, "-m", "oxbench", "report", path, "-o", tmp_path / "r.html"]
    variables = os.environ | {"TERM": "xterm", "FORCE_COLOR": "1"}
    assert b"Drawing" not in subprocess.run(command, env=variables, capture_output=True).stderr
    screen, terminal = pty.openpty()
    with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, stderr=terminal) as child:
        os.close(terminal)
        shown = b""
        with contextlib.suppress(OSError):  # Linux ends a terminal's input with an error.
            while True:
                shown += os.read(screen, 4096)
        assert child.stdout.read() == b""
    os.close(screen)
    assert b"Drawing" in shown
