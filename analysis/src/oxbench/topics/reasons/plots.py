"""The factors of the answer's headlines, each starting where the last one ended."""

from functools import partial

from matplotlib.axes import Axes

from oxbench.render import axes as ax
from oxbench.render import units
from oxbench.render.canvas import BLACK, BLUE, GREY, RED, Lead, Plot
from oxbench.render.powers import TIMES
from oxbench.render.terminal import printable
from oxbench.topics.reasons.factors import Factor, Reason
from oxbench.topics.reasons.summary import Findings, sides, speedup

_CAPTION = (
    "Each factor starts where the one above it ends, so together they reach the measured speed-up. "
    "Under its name, the GPU's figure stands before the CPU's."
)


def plot_factors(findings: Findings) -> list[Plot]:
    reasons = [reason for reason in findings.quoted() if reason.factors]
    lines = sum(len(reason.factors) + 1.5 for reason in reasons)
    draw, height = partial(_draw_factors, reasons), 0.9 + 0.36 * lines
    title = "Where the GPU's speed-up comes from"
    return [Plot("why", title, draw, _CAPTION, height=height, lead=Lead.REASON)] * bool(reasons)


def _label(reason: Reason, factor: Factor) -> str:
    gpu, cpu = sides(reason, factor)
    if factor.name == "units":
        gpu, cpu = gpu.split()[0], cpu.split()[0]
    elif gpu.split()[1:] == cpu.split()[1:] and cpu:
        gpu = gpu.split()[0]
    return "\n".join(filter(None, [factor.name, " : ".join(filter(None, [gpu, cpu]))]))


def _draw_factors(reasons: list[Reason], axes: Axes) -> None:
    labels, totals, ends, y = {}, [], [1.0], 0.0

    def step(start: float, end: float, text: str, colour: str, legend: str) -> None:
        axes.barh(y, end - start, 0.62, start, color=colour, edgecolor=colour, label=legend)
        place = (max(start, end), y)
        axes.annotate(text, place, (4, 0), textcoords="offset points", va="center_baseline")
        ends.append(end)

    for reason in reasons:
        product = 1.0
        for factor in reason.factors:
            look = (RED, "favours the GPU") if factor.ratio >= 1 else (BLUE, "counts against it")
            start, product = product, product * factor.ratio
            step(start, product, f"{TIMES} {units.number(factor.ratio)}", *look)
            axes.plot([product] * 2, [y, y + 1], color=GREY, linewidth=0.6, zorder=0.9)
            labels[y] = _label(reason, factor)
            y += 1
        step(1, reason.speedup, f"= {speedup(reason)}", BLACK, "measured")
        totals.append(len(labels))
        labels[y] = printable(f"{reason.kernel[:16]} {reason.type}")
        y += 1.5
    axes.set_yticks(list(labels), list(labels.values()), fontsize="small")
    for index in totals:
        axes.get_yticklabels()[index].set(fontweight="bold", fontsize="medium")
    axes.set_ylim(y - 0.9, -0.6)
    axes.grid(False, axis="y")
    axes.axvline(1, color=BLACK, linewidth=0.8)
    span = max(4, max(ends) / min(ends))
    axes.set_xlim(min(ends) / span**0.02, min(ends) * span**1.36)
    ax.log_x(axes, "GPU's rate over the CPU's", ax.plain)


FAMILIES = [(10, "Why", plot_factors)]
