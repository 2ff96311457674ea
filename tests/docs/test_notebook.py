"""The lessons' notebook runs from top to bottom, with the real program at its real sizes."""

import pytest

from test_commands import BACKENDS, HAS_GPU, OXBENCH, ROOT


@pytest.mark.alone
@pytest.mark.skipif("serial" not in BACKENDS, reason="needs Serial")
@pytest.mark.skipif("cuda" in BACKENDS and not HAS_GPU, reason="a CUDA build needs its GPU")
def test_the_notebook_draws_two_plots_and_answers_its_questions(monkeypatch):
    nbclient = pytest.importorskip("nbclient", reason="needs the dev extra of analysis/")
    nbformat = pytest.importorskip("nbformat")
    monkeypatch.setenv("OXBENCH_BIN_DIR", str(OXBENCH.parent))
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(ROOT / "examples/lessons.ipynb", as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells)

    nbclient.execute(notebook, cwd=ROOT / "examples", timeout=600)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 2
    text = "".join(output.get("text", "") for output in outputs)
    assert text.count("KiB, a jump gets") == 3
    assert "At order 1024, tuned is" in text
