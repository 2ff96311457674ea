"""Draws `tuned` over its peer, against the size.

PEERS.h5 comes from inputs/peers.toml on a GPU, and RATIOS.csv from gemm_beside_pytorch.py. It also
prints each panel's geometric means, with the least ratio in brackets.
Usage: python tests/benchmarks/plot_peer_ratios.py PEERS.h5 RATIOS.csv FIGURE.png
"""

import sys
from statistics import geometric_mean

import matplotlib.pyplot as plt
import pandas as pd

import oxbench
from oxbench.render.canvas import STYLE, look

NAMES = ["f64", "f32", "f16", "bf16", "tf32", "f8", "i8"]
MEAN_SIDE = "cube root of mnk"


def gpu_ratios(path):
    rows = oxbench.load(path).query("backend == 'cuda' and status == 'ok'")
    case = ["kernel", "type", "launch", "m", "n", "k"]
    times = rows.pivot_table("time_median_s", case, "variant", aggfunc=geometric_mean)
    return (times["vendor"] / times["tuned"]).dropna().rename("ratio").reset_index()


def is_square(cases):
    return (cases.m == cases.n) & (cases.n == cases.k)


def draw(axes, title, size_name, cases):
    print(title)
    for name, same in cases.groupby("type"):
        size = same.n if size_name != MEAN_SIDE else (1.0 * same.m * same.n * same.k) ** (1 / 3)
        points = same.assign(size=size).sort_values("size")
        line = "-" if size_name == "elements" else "none"
        axes.plot(points["size"], points.ratio, label=name, ls=line, **look(NAMES.index(name)))
        print(f"  {name}: {geometric_mean(same.ratio):.2f} ({same.ratio.min():.2f})")
    axes.axhline(1, color="black", linewidth=0.8)
    axes.set(title=title, xlabel=size_name, xscale="log", yscale="log")
    ticks = [0.25, 0.35, 0.5, 0.7, 1, 1.4, 2, 2.8, 4]
    axes.set_yticks(ticks, map(str, ticks))
    axes.set_ylim(min(0.65, 0.9 * cases.ratio.min()), max(1.5, 1.1 * cases.ratio.max()))
    axes.minorticks_off()
    if size_name != "elements":
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter("{x:.0f}")
    axes.legend(ncols=4, loc="upper center", bbox_to_anchor=(0.5, -0.25), columnspacing=1)


def main():
    peers, ratios, figure_path = sys.argv[1:]
    gpu, cpu = gpu_ratios(peers), pd.read_csv(ratios)
    fenced = gpu.query("kernel == 'gemm' and launch == 'fenced'")
    panels = [
        ("GPU: GEMM in a graph, over cuBLAS", "order", gpu.query("launch == 'graph'")),
        ("GPU: large GEMM, over cuBLAS", "order", fenced[is_square(fenced)]),
        ("GPU: skinny GEMM, over cuBLAS", MEAN_SIDE, fenced[~is_square(fenced)]),
        ("GPU: dot, over cuBLAS", "elements", gpu.query("kernel == 'dot'")),
        ("GPU: DAXPY, over cuBLAS", "elements", gpu.query("kernel == 'daxpy'")),
        ("CPU: GEMM, over MKL or oneDNN", "order", cpu[is_square(cpu)]),
        ("CPU: skinny GEMM, over MKL", MEAN_SIDE, cpu[~is_square(cpu)]),
    ]
    with plt.style.context(STYLE | {"text.parse_math": True}):
        figure, grid = plt.subplots(4, 2, figsize=(9, 12), layout="constrained")
        for axes, panel in zip(grid.flat, panels):
            draw(axes, *panel)
        grid.flat[-1].remove()
        figure.supylabel("the peer's time over oxbench's: above 1, oxbench is faster")
        figure.savefig(figure_path, dpi=110)


if __name__ == "__main__":
    main()
