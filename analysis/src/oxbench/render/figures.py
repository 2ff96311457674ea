"""Turns a plot into SVG for the page, or into PDF and PNG files."""

from __future__ import annotations

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure

from oxbench.render.canvas import STYLE, Layout, Plot, build
from oxbench.render.terminal import printable
from oxbench.render.writing import write_file

_SCALED = ("font.size", "legend.fontsize", "lines.linewidth", "lines.markersize")
# Verdana has nearly the widths of the font by which the text was placed.
_SVG_STYLE = "<style>text{font-family:'DejaVu Sans',Verdana,sans-serif}</style>"


def render(plot: Plot, stem: Path | None, layout: Layout, for_page: bool = True) -> str:
    """The page's SVG, if it is wanted. With `stem`, also writes PDF and PNG there, in `layout`."""
    if stem:
        with drawn(plot, layout) as figure:
            pdf = _encoded(figure, format="pdf", metadata={"CreationDate": None})
            write_file(stem.with_suffix(".pdf"), pdf)
            write_file(stem.with_suffix(".png"), _encoded(figure, format="png", dpi=300))
            if for_page and layout == Layout():
                return _svg(figure)
    if not for_page:
        return ""
    with drawn(plot, Layout()) as figure:
        return _svg(figure)


@contextmanager
def drawn(plot: Plot, layout: Layout) -> Iterator[Figure]:
    sizes = {name: STYLE[name] * layout.scale for name in _SCALED}
    with matplotlib.style.context(["default", STYLE, sizes]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # A label may be in any script.
        yield build(plot, layout)


def _svg(figure: Figure) -> str:
    """Without what no browser shows: metadata, groups' names, and thousandths of a point."""
    svg = _encoded(figure, format="svg").decode()
    svg = re.sub(r"<metadata>.*?</metadata>", _SVG_STYLE, svg, count=1, flags=re.DOTALL)
    svg = re.sub(r"\s*(<[^>]*>)\s*", lambda tag: _short_tag(tag[1]), svg[svg.index("<svg") :])
    return printable(svg)


def _short_tag(tag: str) -> str:
    tag = re.sub(r'^<g id="[^"]*"', "<g", " ".join(tag.split()))
    tag = re.sub(r"font-family: [^;\"]*;? ?", "", tag)
    return tag if "transform=" in tag else re.sub(r"(\.\d\d)\d+", r"\1", tag)


def _encoded(figure: Figure, **options: Any) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, **options)
    return content.getvalue()
