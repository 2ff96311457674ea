"""Sizes such as 2^24 and 3e6, as print has them."""

import re
from collections.abc import Callable

TIMES = "\N{MULTIPLICATION SIGN}"
_SUPERSCRIPTS = str.maketrans("0123456789-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻")
# What `units.count` writes, if it stands alone and so is no part of a name.
_POWER = re.compile(r"(?<![\w^/-])(?:2\^(\d+)|(?<!\d\.)([1-9]\d*)e([5-9]|1\d))(?![\w^/-]|\.\w)")


def superscript(base: int, exponent: int) -> str:
    return f"{base}{str(exponent).translate(_SUPERSCRIPTS)}"


def with_superscripts(text: str, power: Callable[[int, int], str] = superscript) -> str:
    def written(found: re.Match[str]) -> str:
        of_two, factor, of_ten = found.groups()
        if of_two:
            return power(2, int(of_two))
        return f"{factor}{TIMES}" * (factor != "1") + power(10, int(of_ten))

    return _POWER.sub(written, text)
