from collections.abc import Hashable, Iterable
from typing import Callable, TypeVar

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


def group_pairs(pairs: Iterable[tuple[Key, Item]]) -> dict[Key, list[Item]]:
    """The items by key. Keys and items keep their order."""
    groups: dict[Key, list[Item]] = {}
    for key, item in pairs:
        groups.setdefault(key, []).append(item)
    return groups


def group_by(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    return group_pairs((key(item), item) for item in items)


def distinct(items: Iterable[Key]) -> list[Key]:
    return list(dict.fromkeys(items))


def start_of_last_streak(wins: list[bool]) -> int:
    """The index from which all are true; the length if the last one is false."""
    return max((index + 1 for index, won in enumerate(wins) if not won), default=0)
