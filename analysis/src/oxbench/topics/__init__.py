"""The topics, and what they find in one system.

A topic is a folder. Its `summary.py` has a class `Findings`, derived from `TopicFindings`. If there
is a `plots.py`, it lists `FAMILIES`: for each, its place in the report, its title, and a function
from the findings to plots. Only the report imports those, since Matplotlib is slow to load.
"""

from __future__ import annotations

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from oxbench.render.document import Section
from oxbench.results.systems import System
from oxbench.topics.findings import TopicFindings

if TYPE_CHECKING:
    from oxbench.render.canvas import Plot

# In the order of their sentences in the answer.
TOPICS = (
    "run",
    "speed",
    "reasons",
    "emulation",
    "offload",
    "scaling",
    "network",
    "probes",
    "health",
)


class Conclusions:
    """The terminal, the JSON and the page all start from here."""

    def __init__(self, system: System) -> None:
        self.system = system
        self.by_topic: dict[str, TopicFindings] = {
            topic: import_module(f"{__name__}.{topic}.summary").Findings(system) for topic in TOPICS
        }

    def findings(self) -> dict[str, Any]:
        """Those of all topics, by their names."""
        every = (item for found in self.by_topic.values() for item in vars(found).items())
        return {name: value for name, value in every if name != "system"}

    def sections(self) -> list[Section]:
        """The first is the answer."""
        topics = self.by_topic.values()
        answer = Section(
            self.system.name, [text for one in topics for text in one.answer() if text]
        )
        placed = sorted(
            (pair for one in topics for pair in one.sections()), key=lambda pair: pair[0]
        )
        return [answer, *(section for _, section in placed if not section.is_empty)]

    def plot_families(self) -> list[tuple[str, list[Plot]]]:
        """With their titles. Those without data are left out."""
        placed = []
        for topic, found in self.by_topic.items():
            if find_spec(module := f"{__name__}.{topic}.plots"):
                for place, title, plots_of in import_module(module).FAMILIES:
                    placed.append((place, title, plots_of(found)))
        placed.sort(key=lambda family: family[0])
        return [(title, plots) for _, title, plots in placed if plots]
