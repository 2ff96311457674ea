"""Imports go one way, every topic's folder is in the list, and a type's name has one meaning."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

import oxbench
from oxbench.grouping import group_pairs
from oxbench.topics import TOPICS, Conclusions
from synthetic import in_memory, row

PACKAGE = Path(oxbench.__file__).parent
LAYERS = ["cli", "commands", "topics", "render", "stats", "results"]


def imports(folder):
    """What the folder's modules import from the package, as in ['render', 'units']."""
    names = []
    for path in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom):
                names += [f"{node.module}.{alias.name}" for alias in node.names]
            elif isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
    return [name.split(".")[1:] for name in names if name.startswith("oxbench.")]


def public_types(path):
    """Its classes and aliases, which are named in CamelCase."""
    definition = r"^(?:class )?([A-Z][a-z]\w*)(?:[(:]| = (?!TypeVar))"
    return re.findall(definition, path.read_text("utf-8"), re.M)


def test_a_folder_imports_only_from_those_below_it():
    for index, layer in enumerate(LAYERS[1:], 1):
        used = {name[0] for name in imports(PACKAGE / layer)}
        assert used
        assert used.isdisjoint(LAYERS[:index]), layer


def test_topics_do_not_import_each_other_in_a_circle():
    graph = {
        topic: {name[1] for name in imports(PACKAGE / "topics" / topic) if name[0] == "topics"}
        for topic in TOPICS
    }
    order = TopologicalSorter({topic: used - {topic} for topic, used in graph.items()})
    assert set(order.static_order()) >= set(TOPICS)


def test_every_topic_is_listed():
    assert sorted(path.parent.name for path in PACKAGE.glob("topics/*/summary.py")) == sorted(
        TOPICS
    )


def test_no_two_topics_give_a_finding_the_same_name():
    topics = Conclusions(in_memory([row()])).by_topic.values()
    names = [name for found in topics for name in vars(found) if name != "system"]
    assert len(names) == len(set(names))


def test_no_two_modules_define_a_type_of_the_same_name():
    modules = group_pairs(
        (name, path.name) for path in PACKAGE.rglob("*.py") for name in public_types(path)
    )
    assert [name for name, same in modules.items() if len(same) > 1] == ["Findings"]
