from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Callable, TypeVar

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


def group_by(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """The items by key. Keys and items keep their order."""
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def distinct(items: Iterable[Key]) -> list[Key]:
    return list(dict.fromkeys(items))


def start_of_last_streak(wins: list[bool]) -> int:
    """The index from which all are true; the length if the last one is false."""
    return max((index + 1 for index, won in enumerate(wins) if not won), default=0)
