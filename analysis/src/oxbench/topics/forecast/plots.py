"""Each kernel's time now and on the GPU."""

from __future__ import annotations

from functools import partial

from oxbench.render.canvas import Lead, Plot
from oxbench.topics.forecast.model import Outlook
from oxbench.topics.forecast.program import ProgramOutlook
from oxbench.topics.forecast.wording import other_times
from oxbench.topics.profile.plots import draw_pairs, height_of

_MOST_KERNELS = 10


def plot_forecast(outlook: Outlook) -> Plot:
    first, *others = outlook.forecasts
    if isinstance(outlook, ProgramOutlook):
        times = [("the whole run", (first.cpu_s, first.gpu_s))]
        times += [(one.name, (one.cpu_s, one.gpu_s)) for one in others[:_MOST_KERNELS]]
        rest = other_times(first, others, _MOST_KERNELS)
        times += [(name, (now_s, then_s)) for name, now_s, then_s in rest]
        axis = "time of all calls"
    else:
        times = [(one.data, (one.cpu_s, one.gpu_s)) for one in outlook.forecasts]
        axis = "time of one call"
    labels = [f"now, on {outlook.cpu}", f"forecast, on {outlook.gpu}"]
    return Plot(
        f"forecast {first.name}",
        f"{first.name}, now and on the GPU",
        partial(draw_pairs, times, labels, axis),
        height=height_of(len(times)),
        lead=Lead.CURVE,
    )
