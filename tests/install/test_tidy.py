"""clang-tidy, which reads a target's files as one, finds what it would find in each."""

import json
import shutil
import sys

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("clang-tidy"), reason="needs clang-tidy")

SOUND = "#include <stddef.h>\nstatic size_t helper() { return 1; }\nsize_t n = helper();\n"


@pytest.fixture
def tidy(run, root, tmp_path):
    def findings(*sources, status):
        files = [tmp_path / f"{number}.cpp" for number in range(len(sources))]
        for file, source in zip(files, sources):
            file.write_text(source)
        commands = [{"file": str(f), "command": f"c++ -Wall -o one.dir/o -c {f}"} for f in files]
        (tmp_path / "compile_commands.json").write_text(json.dumps(commands))
        script = root / "scripts/lib/tidy.py"
        return run(sys.executable, script, tmp_path, *files, status=status).stdout

    return findings


@pytest.mark.parametrize(
    ("fault", "check"),
    [
        ("const int unused = 1;", "unused-const-variable"),  # only ever of the main file
        ("#include <stddef.h>", "readability-duplicate-include"),
        ("int* pointer = 0;", "modernize-use-nullptr"),
    ],
)
def test_a_planted_fault_is_found_in_its_own_file_and_line(fault, check, tidy, tmp_path):
    found = tidy(SOUND, f"#include <stddef.h>\n{fault}\n", "", status=1)
    assert found.startswith(f"{tmp_path}/1.cpp:2:")
    assert check in found


def test_files_that_clash_only_when_joined_pass(tidy):
    assert tidy(SOUND, SOUND, status=0) == ""
