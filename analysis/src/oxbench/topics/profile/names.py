"""Short names for the kernels that Kokkos calls by their C++ types."""

from __future__ import annotations

import re

_COMPILERS_MARKS = ("<lambda(", "(lambda at ", "__nv_dl_tag<", "{anonymous}", "(anonymous name")
_TEMPLATE = re.compile(r"(?=.*::)[\w:/]+<.*>[\w:/]*")
_NOISE = re.compile(r"(\(anonymous namespace\)|\{anonymous\}|<unnamed>)::|\[abi:\w+\]| const\b")
_INNERMOST_BRACKETS = re.compile(r"<[^<>()]*>|\([^<>()]*\)")
# nvcc wraps a lambda in a type that names the function around it, and its number there.
_NVCC_TAG = re.compile(r"__nv_dl_tag<[^<>()]*[ &]([^ &<>()]+), (\d+)u?>")


def short_name(label: str, name: str) -> str:
    """A type loses its template arguments and parameters. What a person wrote stays as it is.

    `name` is the label demangled. A newer Kokkos gives a type unmangled, as the compiler spells it.
    """
    is_type = _TEMPLATE.fullmatch(name) or any(mark in name for mark in _COMPILERS_MARKS)
    if name == label and not is_type:
        return label
    name = _NOISE.sub("", name)
    name = re.sub(r"\(lambda at (?:[^()]*/)?([^()/]*?:\d+):\d+\)", r"lambda at \1", name)  # Clang
    name = re.sub(r"\$_(\d+)", lambda found: f"lambda {int(found[1]) + 1}", name)  # Clang
    removed = 1
    while removed:
        name = name.replace("<lambda>", "lambda")  # g++
        name = re.sub(r"&\(([^<>()]*)\)", r"&\1", name)
        if tag := _NVCC_TAG.search(name):
            return f"{tag[1]}::lambda {tag[2]}"
        name, removed = _INNERMOST_BRACKETS.subn("", name)
    return re.sub(r"\{lambda#(\d+)\}", r"lambda \1", name) or label


def cut(name: str, width: int) -> str:
    """Both ends stay, since names often share their beginning."""
    if len(name) <= width:
        return name
    head = (width - 1) // 3
    return f"{name[:head]}…{name[head + 1 - width :]}"
