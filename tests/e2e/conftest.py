import pytest

pytest.register_assert_rewrite("expected")

import program  # noqa: E402


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def pytest_collection_modifyitems(items):
    if not program.DEVICE or "none:" not in program.oxbench("info").stdout:
        return
    for item in items:
        if item.path.name != "test_login_node.py":
            item.add_marker(pytest.mark.skip(reason="a GPU's build cannot measure without a GPU"))
