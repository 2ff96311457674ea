"""How often `compare` is right on this machine, in real runs. A benchmark, not a test.

Each trial measures one build twice, and once more with every call made 15 % longer. The three take
turns, and each turn is a run of some passes.
Usage: python tests/benchmarks/compare_trials.py [TRIALS [TURNS [PASSES]]]
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("OXBENCH_BIN_DIR", ROOT / "build/openmp/bin")).resolve()
DECK = """
backend = "serial"
min-time = 0.02
max-time = 0.02
study = [
  { kernel = "gemm", size = 192 },
  { kernel = "triad", size = "2^15" },
  { kernel = "dot", size = "2^16" },
]
"""


def measure(name, passes, program="oxbench"):
    words = [BIN / program, "run", "deck.toml", "--repeat", str(passes), "-o", name, "--force"]
    variables = {**os.environ, "OXBENCH_FAULT": "slower"}
    subprocess.run(words, env=variables, capture_output=True, check=True)


def finds_slowdown(base, new):
    words = [sys.executable, "-m", "oxbench", "compare", base, new]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    if done.returncode > 1 or "Traceback" in done.stderr:
        sys.exit(done.stderr)
    return "FAIL: " in done.stdout


def main(trials=40, turns=5, passes=4):
    false_alarms = found = 0
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("deck.toml").write_text(DECK)
        for trial in range(trials):
            for turn in range(turns):
                measure(f"same/{turn}.h5", passes)
                measure(f"base/{turn}.h5", passes)
                measure(f"slower/{turn}.h5", passes, "oxbench_faulty")
            false_alarms += finds_slowdown("base", "same")
            found += finds_slowdown("base", "slower")
            print(f"{trial + 1} trials: {false_alarms} false alarms, {found} found", flush=True)
    return int(false_alarms > 0.05 * trials or found < 0.9 * trials)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
