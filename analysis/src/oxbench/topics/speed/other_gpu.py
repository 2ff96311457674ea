"""What another machine's GPU would gain over a machine that has none."""

from oxbench.errors import InputError
from oxbench.render import digits, names
from oxbench.results.systems import System
from oxbench.topics.findings import representatives
from oxbench.topics.speed.headline import find_headlines


def gain_sentences(system: System, other: System) -> list[str]:
    gpus = {(line.kernel, line.type): line.gpu for line in find_headlines(other) if line.gpu}
    if not gpus:
        raise InputError(f"{other.files[0].path}: holds no GPU's rate for --other-gpu to use")
    shared = [line for line in find_headlines(system) if (line.kernel, line.type) in gpus]
    gains = []
    for line in representatives(shared):
        (cpu,), gpu = line.sides.values(), gpus[line.kernel, line.type]
        gain = digits.with_range(gpu.rate_range.over(cpu.rate_range))
        bound, rate = "at most " * cpu.plain_engine, digits.rate(gpu.rate_range, line.unit)
        gains.append(f"{bound}{gain} times as fast in {line.kernel} ({rate})")
    if not gains:
        return [f"No GPU was measured, and no undisturbed rate can be set against the {other.gpu}."]
    return [
        f"No GPU was measured. With the data already on it, the {other.gpu} of another machine "
        f"would be {names.joined(gains)}."
        + " That is against only part of this CPU."
        * any(line.cpu and line.cpu.part_of_cpu for line in shared)
    ]
