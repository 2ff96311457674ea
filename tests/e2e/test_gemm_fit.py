"""The script that fits the GPU's prices, on times that known prices made."""

import random
import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).parents[1] / "benchmarks/fit_gemm_timings.py"
HEADER = (
    "type,engine,line,tile,shape,splits,seconds,price,"
    "products,blocks,rounds,stored_bytes,launches,partial_sums\n"
)


def fit(text):
    Path("timings.csv").write_text(text)
    words = [sys.executable, SCRIPT, "timings.csv", "--ghz", "2"]
    return subprocess.run(words, capture_output=True, text=True, check=False)


def test_the_fit_finds_the_prices_that_made_the_times():
    draw = random.Random(1).randrange
    text = HEADER
    for line, own in enumerate([(1 / 150, 50, 3400), (1 / 45, 0, 1650), (1 / 1950, 0, 4900)]):
        for shape in range(20):
            amounts = [draw(most) for most in (10**7, 500, 9, 10**5, 2, 10**4)]
            if line == 2:  # one team to a multiprocessor
                amounts[0] = amounts[1] * 65536
            cycles = 9000 + sum(a * p for a, p in zip(amounts, (*own, 1 / 32, 4400, 0.6)))
            case = ["f64", "dmma", line, "64x64x16", shape, 1, cycles / 2e9, -cycles, *amounts]
            text += ",".join(map(str, case)) + "\n"
    printed = fit(text).stdout
    assert "cycle = 32\nlaunch_cycles = 4400\npartial_sum_cycles = 0.60\n" in printed
    assert 0 < printed.find("{150, 50, 3400}") < printed.find("{45, 0, 1650}")
    assert "{1950, 0, 4900}" in printed
    assert "table's choices lose 0.0%" not in printed
    assert "fitted prices' choices lose 0.0%" in printed


def test_another_file_is_refused_by_name():
    done = fit("kernel,gflops\ngemm,1\n")
    assert (done.returncode, "cannot fit timings.csv" in done.stderr) == (2, True)
