"""Usage: tidy.py BUILD FILE... [-- FLAG...]

Runs clang-tidy on the files, with the build's flags or with those given.

Nearly all of clang-tidy's time goes to the headers, so a target's files are read as one. They are
joined and not included, since some checks look only at the main file. Joined files with a finding
are halved until one is left. So a finding has its own file and line, and none comes from joining.
"""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CONFIG = Path(__file__).resolve().parents[2] / ".clang-tidy"
# The build's flags are g++'s.
LENIENT = ["-Wno-unknown-warning-option", "-Wno-unused-command-line-argument"]
# Any macro directive makes readability-duplicate-include forget the includes before it.
SEAM = "\n#undef OXBENCH_NEXT_FILE\n"


def commands_of(build: Path) -> dict[Path, tuple[str, list[str]]]:
    """Gives each source its target and its flags."""
    commands = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        end = words.index("-o")
        target = words[end + 1].partition(".dir/")[0]
        commands[Path(entry["file"]).resolve()] = (target, words[1:end])
    return commands


def tidy(file: Path, options: list[str]) -> subprocess.CompletedProcess[str]:
    extra = [f"--extra-arg={flag}" for flag in (*LENIENT, "-fno-caret-diagnostics")]
    words = ["clang-tidy", "--quiet", f"--config-file={CONFIG}", *extra, str(file), *options]
    return subprocess.run(words, capture_output=True, text=True, check=False)


def passes_joined(files: list[Path], options: list[str]) -> bool:
    folders = sorted({f"-iquote{file.parent}" for file in files})
    with tempfile.TemporaryDirectory() as folder:
        joined = Path(folder, "joined.cpp")
        joined.write_bytes(SEAM.encode().join(file.read_bytes() for file in files))
        return tidy(joined, [*options, *folders]).returncode == 0


def passes(files: list[Path], options: list[str]) -> bool:
    if len(files) == 1:
        done = tidy(files[0], options)
        print(done.stdout + done.stderr, end="", flush=True)
        return done.returncode == 0
    if passes_joined(files, options):
        return True
    half = len(files) // 2
    first, second = passes(files[:half], options), passes(files[half:], options)
    return first and second


def main(build: str, *words: str) -> int:
    end = words.index("--") if "--" in words else len(words)
    commands = commands_of(Path(build))
    groups = defaultdict(list)
    for file in (Path(word).resolve() for word in words[:end]):
        target, own = commands.get(file, (str(file), []))
        flags = words[end + 1 :] or own
        # For a file that the build does not compile, clang-tidy borrows another's flags.
        options = ("--", *flags) if flags else ("-p", build)
        groups[target, options].append(file)
    with ThreadPoolExecutor(int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", "1"))) as pool:
        jobs = [pool.submit(passes, files, list(key[1])) for key, files in groups.items()]
    return 0 if all(job.result() for job in jobs) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
