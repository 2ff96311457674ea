"""Fits the prices of src/kernels/gemm/gpu/table.cpp to the CSV that gemm_timings prints."""

from __future__ import annotations

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import nnls

LINE = ["type", "engine", "line", "tile"]
OWN = ["products", "blocks", "rounds"]
# Every call also pays for its launch and fence, which no choice changes and the table leaves out.
SHARED = ["stored_bytes", "launches", "partial_sums", "calls"]


def design_matrix(cases: pd.DataFrame) -> pd.DataFrame:
    """A column for each shared price, and three for each line, which are zero in other lines."""
    columns = {name: cases[name] for name in SHARED}
    for line, own in cases.groupby(LINE):
        columns.update({f"{line} {name}": own[name] for name in OWN})
        # With one team to a multiprocessor, a stall cannot be told from slower products.
        ratio = own["blocks"] / own["products"]
        if np.allclose(ratio, ratio.mean(), rtol=1e-3, atol=0):
            columns[f"{line} blocks"] = 0 * ratio
    return pd.DataFrame(columns).fillna(0.0)


def fit(amounts: pd.DataFrame, cycles: pd.Series[float]) -> pd.Series[float]:
    """The prices, none negative, with the least squares of the relative errors."""
    relative = amounts.div(cycles, axis=0)
    scale = relative.max().replace(0, 1)
    solution, _ = nnls(relative / scale, np.ones(len(cycles)), maxiter=100 * len(scale))
    return pd.Series(solution, index=scale.index) / scale


def loss(cases: pd.DataFrame, price: str) -> str:
    """How much slower the cheapest of a product's cases is than its fastest."""
    products = cases.groupby(["type", "engine", "shape"])
    chosen = cases["seconds"][products[price].idxmin()].to_numpy()
    lost = chosen / products["seconds"].min().to_numpy() - 1
    return f"{lost.mean():.1%} on average, and {lost.max():.0%} at worst"


def inverse(price: float) -> float:
    return 1 / max(price, 1e-6)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("timings", type=Path)
    parser.add_argument("--ghz", type=float, required=True, help="the GPU's clock")
    options = parser.parse_args()
    try:
        cases = pd.read_csv(options.timings).assign(calls=1.0)
        cycles = cases["seconds"] * options.ghz * 1e9
        amounts = design_matrix(cases)
        prices = fit(amounts, cycles)
    except (OSError, KeyError, ValueError) as error:
        parser.error(f"cannot fit {options.timings}: {error!r}")
    cases["fitted"] = amounts @ prices
    cases["error"] = (cases["fitted"] / cycles - 1).abs()

    print(f"stored_bytes_per_cycle = {inverse(prices['stored_bytes']):.0f}")
    print(f"launch_cycles = {prices['launches']:.0f}")
    print(f"partial_sum_cycles = {prices['partial_sums']:.2f}\n")
    for line, own in cases.groupby(LINE):
        product, block, start = (prices[f"{line} {name}"] for name in OWN)
        timing = f"{{{inverse(product):.0f}, {block:.0f}, {start:.0f}}}"
        quality = f"{len(own)} cases, median error {own['error'].median():.0%}"
        print("{:5} {:8} {:2} {:11}".format(*line), f"{timing:20}", quality)
    print(f"\nThe table's choices lose {loss(cases, 'price')}.")
    print(f"The fitted prices' choices lose {loss(cases, 'fitted')}.")


if __name__ == "__main__":
    main()
