"""The decks behind the answer hold each headline's rows, at sizes that follow the machine."""

from pathlib import Path

import pytest
import tomli
import tomli_w

from program import DEVICE, HOST, ROOT, plan

CACHE_BYTES = 300 * 2**20
LARGE_CACHE = {
    "HWLOC_SYNTHETIC": f"pack:1 numa:1(memory=128GB) l3:1(size={CACHE_BYTES}) core:16 pu:1"
}


@pytest.mark.parametrize("name", ["offload", "quick"])
def test_every_kernel_is_held_beyond_the_caches_on_the_whole_cpu_and_the_gpu(name):
    def sides(rows):
        return {(row["kernel"], row["type"], row["variant"], row["backend"]) for row in rows}

    path = ROOT / f"inputs/{name}.toml"
    deck = tomli.loads(path.read_text())
    studies = [deck | study for study in deck.pop("study")]
    native = [study for study in studies if study.get("variant") != "emulated"]
    held = [study for study in native if study["max-time"] > study["min-time"] >= 1]
    Path("held.toml").write_text(tomli_w.dumps({"study": held}))
    rows = plan("held.toml", env=LARGE_CACHE)
    kernels = [row for row in plan(path) if row["kind"] != "probe" and row["variant"] != "emulated"]
    assert sides(rows) == {side for side in sides(kernels) if side[3] in (HOST, DEVICE)}
    assert {row["size"] for row in rows} == {"auto"}
    vectors = [row for row in rows if (row["kind"], row["backend"]) == ("vector", HOST)]
    assert min(row["memory_bytes"] for row in vectors) >= 4 * CACHE_BYTES
