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
    own = find_headlines(system, system.plotted_rows)
    gains, cpus = [], []
    for line in representatives([line for line in own if (line.kernel, line.type) in gpus]):
        (cpu,), gpu = line.sides.values(), gpus[line.kernel, line.type]
        bound = "at most " * bool(cpu.plain_engine or cpu.row.disturbances)
        gain = digits.value(gpu.rate_range.over(cpu.rate_range))
        rates = " against ".join(digits.rate(side.rate_range, line.unit) for side in (gpu, cpu))
        gains.append(f"{bound}{gain} times as fast in {line.kernel} ({rates})")
        cpus.append(cpu)
    if not gains:
        return [f"No GPU was measured, and no rate here can be set against the {other.gpu}'s."]
    return [
        f"No GPU was measured. With the data already on it, the {other.gpu} of another machine "
        f"would be {names.joined(gains)}."
        + " That is against only part of this CPU." * any(cpu.part_of_cpu for cpu in cpus)
        + " This CPU was disturbed, so measure again when it is idle."
        * any(cpu.row.disturbances for cpu in cpus)
    ]
