"""The program on machines that hwloc pretends."""

from program import HOST, plan


def test_auto_is_beyond_any_cache_where_none_is_known():
    def length(machine):
        (row,) = plan("--kernel", "triad", "--backend", HOST, env={"HWLOC_SYNTHETIC": machine})
        return row["n"]

    largest_known = length(f"pack:1 l3:1(size={504 << 20}) core:2 pu:1")
    assert length("pack:1 core:2 pu:1") == largest_known
    assert length(f"pack:1 l3:1(size={1 << 20}) core:2 pu:1") < largest_known
