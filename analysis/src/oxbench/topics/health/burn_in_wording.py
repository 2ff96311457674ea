"""The section on a burn-in."""

import math

from oxbench.render import names, units
from oxbench.render.document import Block, Section, Table, table
from oxbench.topics.health.burn_in import BurnIn, GpuHealth, Load
from oxbench.topics.health.outliers import LEAST_LAG


def burn_in(found: BurnIn) -> Section:
    where = f"{units.plural(found.ranks, 'rank')} on {units.plural(found.nodes, 'node')}"
    outcome = (
        f"It had {units.plural(len(found.failures), 'failure')}."
        if found.failures
        else "No call gave a wrong result." * bool(found.loads)
    )
    blocks: list[Block] = [
        f"The burn-in in {found.file} held {where} under load for "
        f"{units.duration(found.duration_s)}, from {_when(found.started)} UTC. {outcome}"
    ]
    if found.failures:
        rows = [
            [_when(one.started), one.host, one.gpu_uuid, names.cases([one.case]), one.message]
            for one in found.failures
        ]
        blocks.append(table(["when", "host", "GPU", "case", "what"], "lllll", rows))
    if found.loads:
        header = ["case", "for", "first", "last", "lowest", "", "last / first", "notes"]
        blocks.append(table(header, "lrrrrlrl", [_load(load) for load in found.loads]))
    blocks += (
        f"{load_name(load)} slowed down, and at the end the slowest was "
        + f"{load.slowest_host} {load.slowest_gpu_uuid}".strip()
        + "."
        for load in found.loads
        if load.slowest_host and load.first_rate > (1 + LEAST_LAG) * load.last_rate
    )
    if found.gpus:
        blocks += _gpus(found.gpus)
    damaged = any(gpu.ecc_errors > 0 for gpu in found.gpus)
    return Section("Burn-in", blocks, warning=damaged or bool(found.failures))


def load_name(load: Load) -> str:
    return names.cases([load.case._replace(scaling="strong", burn_in=False)])


def _when(started: str) -> str:
    return started[:19].replace("T", " ")


def _load(load: Load) -> list[str]:
    return [
        load_name(load),
        units.duration(load.duration_s),
        *map(units.number, (load.first_rate, load.last_rate, load.lowest_rate)),
        load.unit if load.first_rate > 0 else "",
        units.percent(load.last_rate / load.first_rate) if load.first_rate > 0 else "",
        ", ".join(load.notes),
    ]


def _gpus(gpus: list[GpuHealth]) -> list[Block]:
    def tally(what: str, values: list[float]) -> str:
        known = [value for value in values if not math.isnan(value)]
        if not known:
            return f"{what} could not be read."
        return f"{what}: {sum(value > 0 for value in known)} of {units.plural(len(known), 'GPU')}."

    hottest = gpus[0]
    sentences = [
        f"The highest temperature was {hottest.temperature_c:.0f} C, on {hottest.host} "
        f"{hottest.gpu_uuid}."
        if hottest.temperature_c > 0
        else "The temperature could not be read.",
        tally("Throttling", [gpu.throttled for gpu in gpus]),
        tally("Uncorrected ECC errors", [gpu.ecc_errors for gpu in gpus]),
    ]
    troubled = [gpu for gpu in gpus if gpu.throttled > 0 or any(n > 0 for n in _errors(gpu))]
    troubled.sort(key=lambda gpu: not gpu.ecc_errors > 0)
    return [" ".join(sentences), *([_troubled(troubled)] if troubled else [])]


def _errors(gpu: GpuHealth) -> tuple[float, float, float]:
    return (gpu.ecc_errors, gpu.ecc_corrected, gpu.link_replays)


def _troubled(gpus: list[GpuHealth]) -> Table:
    rows = [
        [
            gpu.host,
            gpu.gpu_uuid,
            f"{gpu.temperature_c:.0f} C" if gpu.temperature_c > 0 else "",
            "yes" if gpu.throttled > 0 else "",
            *(f"{count:.0f}" if count > 0 else "" for count in _errors(gpu)),
        ]
        for gpu in gpus
    ]
    header = ["host", "GPU", "highest", "throttled", "uncorrected", "corrected", "replays"]
    caption = (
        "ECC errors are counted since the driver was loaded. PCIe replays are the most that one "
        "interval of the burn-in saw."
    )
    return table(header, "llrlrrr", rows, caption)
