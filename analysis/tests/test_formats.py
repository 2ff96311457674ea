"""An output holds what its name promises."""

import pytest

from synthetic import row


@pytest.mark.parametrize(
    ("command", "ending"),
    [
        ("export", ".tex"),
        ("export", ".tsv"),
        ("export", ".gz"),
        ("machines", ".json"),
        ("report", ".pdf"),
        ("refine", ".yaml"),
    ],
)
def test_a_format_that_a_command_lacks_is_refused(command, ending, write, analyze, tmp_path):
    path = write([row()])
    status, _, err = analyze(command, path, "-o", tmp_path / f"x{ending}")
    assert status == 2
    assert f"{command} cannot write {ending} files; end the name with" in err
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("name", ["rows", "rows.txt", "rows.2", "ROWS.CSV"])
def test_a_name_that_promises_nothing_else_gets_the_usual_format(name, write, analyze, tmp_path):
    path = write([row()])
    assert analyze("export", path, "-o", tmp_path / name)[0] == 0
    assert (tmp_path / name).read_bytes().decode() == analyze("export", path)[1]


def test_a_format_that_is_given_holds_for_any_name(write, analyze, tmp_path):
    assert analyze("export", write([row()]), "--format", "json", "-o", tmp_path / "x.js")[0] == 0
    assert (tmp_path / "x.js").read_text().startswith("[")
