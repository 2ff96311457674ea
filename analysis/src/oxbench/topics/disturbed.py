"""Marks a plot that had to draw disturbed results, as a lesson on a busy laptop does."""

from collections.abc import Sequence
from dataclasses import replace

from matplotlib.axes import Axes

from oxbench.grouping import distinct
from oxbench.render import names
from oxbench.render.canvas import Plot
from oxbench.render.notes import MEANINGS
from oxbench.results.rows import DISTURBANCES


def marked(plot: Plot, notes_of_points: Sequence[Sequence[str]]) -> Plot:
    """The mark is in the legend too, since a figure may be written without its title."""
    causes = [[note for note in DISTURBANCES if note in notes] for notes in notes_of_points]
    disturbed = [notes[0] for notes in causes if notes]
    if not disturbed:
        return plot
    share = f"{len(disturbed)} of {len(causes)} results were disturbed"

    def draw(*panels: Axes) -> None:
        plot.draw(*panels)
        panels[-1].plot([], [], linestyle="", label=share)

    why = names.joined([MEANINGS[note] for note in distinct(disturbed)])
    caution = f"{share}: {why}. The machine can do better, and no finding uses them."
    caption = f"{caution} {plot.caption}".strip()
    return replace(plot, title=f"{plot.title} (disturbed)", draw=draw, caption=caption)
