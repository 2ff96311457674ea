"""Numbers as people read and write them. What is not known is an empty string."""

import math

from oxbench.render.document import NO_BREAK_SPACE
from oxbench.results.estimate import Estimate


def number(value: float) -> str:
    """Three significant digits, or all the whole ones."""
    if not math.isfinite(value):
        return ""
    if value == 0:
        return "0"
    rounded = float(f"{value:.3g}")
    return f"{value:.{max(0, 2 - math.floor(math.log10(abs(rounded))))}f}"


def ratio(value: float) -> str:
    return f"{value:.2f}" if 0.1 <= value < 10 else number(value)


def ratio_with_interval(estimate: Estimate) -> str:
    return f"{ratio(estimate.value)} ({ratio(estimate.low)}..{ratio(estimate.high)})"


def percent(share: float) -> str:
    return f"{100 * share:.0f}%" if math.isfinite(share) else ""


def seconds(value: float, digits: bool = True) -> str:
    """Without `digits`, trailing zeros go, as suits the ticks of an axis."""
    if not math.isfinite(value):
        return ""
    units = ((1, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns"))
    scale, unit = next((pair for pair in units if value >= pair[0] * 0.9995), units[-1])
    return f"{number(value / scale) if digits else format(value / scale, 'g')} {unit}"


def duration(value: float) -> str:
    if value >= 7200:
        return f"{number(value / 3600)} h"
    return f"{number(value / 60)} min" if value >= 120 else f"{number(value)} s"


def gigahertz(value: float) -> str:
    return f"{value:.2f}{NO_BREAK_SPACE}GHz" if value > 0 else ""


def byte_size(value: float) -> str:
    if not math.isfinite(value):
        return ""
    units = ("B", "KiB", "MiB", "GiB", "TiB")
    power = min(int(math.log2(max(value, 1))) // 10, len(units) - 1)
    scaled = value / 1024**power
    return f"{f'{scaled:.0f}' if scaled.is_integer() else number(scaled)} {units[power]}"


def count(n: int) -> str:
    """Exactly, in the shortest way that `oxbench run --size` takes."""
    if n > 16384 and n & (n - 1) == 0:
        return f"2^{n.bit_length() - 1}"
    digits = str(n).rstrip("0")
    zeros = len(str(n)) - len(digits)
    return f"{digits}e{zeros}" if zeros >= 5 else str(n)


def plural(n: int, noun: str) -> str:
    return f"{n} {noun}" if n == 1 else f"{n} {noun}s"


def rate(value: float, unit: str) -> str:
    """`unit` begins with G, which becomes T for a large value."""
    if value >= 10_000:
        value, unit = value / 1000, f"T{unit[1:]}"
    return f"{number(value)}{NO_BREAK_SPACE}{unit}" if value > 0 else ""


def parse_number(text: str) -> float:
    """As in 4096, 1e6, 1_000_000 or 2^20. Raises ValueError."""
    base, caret, exponent = text.partition("^")
    try:
        value = math.pow(float(base), float(exponent)) if caret else float(text)
    except OverflowError:
        value = math.inf
    if not math.isfinite(value):
        raise ValueError(text)
    return value


def apart(value: float, other: float) -> tuple[str, str]:
    """Both as text, with enough digits to differ."""
    short = float(f"{value:.4g}")
    shown = short if (short - other) * (value - other) > 0 else value
    for digits in range(6, 18):
        texts = f"{shown:.{digits}g}", f"{other:.{digits}g}"
        if texts[0] != texts[1]:
            break
    return texts
