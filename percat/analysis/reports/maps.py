"""One person's responses, over their best model's probabilities."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from percat.analysis.data.counts import Tally
from percat.analysis.fitting import Fits
from percat.plotting import COLORS, panels

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_GRID = 45
# A view is one group's trials in one condition, with its title.
View = tuple[Fits, int, int, str]


def response_maps(views: Sequence[View]) -> "Figure":
    from matplotlib.lines import Line2D

    space = views[0][0].data.space
    figure, all_axes = panels(len(views), columns=4 if len(views) > 9 else 3)
    draw = {1: _along_a_line, 2: _on_a_plane}.get(len(space.dimensions), _against_prediction)
    for axes, (fits, group, condition, title) in zip(all_axes, views, strict=True):
        axes.set_title(f"{title}\n{fits.name}", size=7.5)
        axes.locator_params(nbins=3)
        draw(axes, fits, group, condition, fits.data.conditions[condition].tallies[group][0])
    x_label, y_label = (
        (*space.dimensions, f"P({space.categories[0]})")[:2]
        if draw is not _against_prediction
        else ("Predicted", "Observed")
    )
    figure.supxlabel(x_label, size=9)
    figure.supylabel(y_label, size=9)
    if draw is _on_a_plane:
        dots = [
            Line2D([], [], color=COLORS[i % 8], marker="o", ls="")
            for i in range(len(space.categories))
        ]
        figure.legend(dots, space.categories, loc="outside right center", title="Response")
    return figure


def _seen(tally: Tally) -> tuple[np.ndarray, np.ndarray]:
    n = tally.counts.sum(axis=1)
    return n > 0, tally.counts[n > 0] / n[n > 0, None]


def _span(values: np.ndarray, n: int) -> np.ndarray:
    margin = 0.08 * np.ptp(values) or 1.0
    return np.linspace(values.min() - margin, values.max() + margin, n)


def _along_a_line(axes: "Axes", fits: Fits, group: int, condition: int, tally: Tally) -> None:
    (seen, observed), x = _seen(tally), _span(tally.structure.stimuli, 150)
    axes.plot(
        x, fits.predict(tally.structure.asking(x[:, None]), condition, group)[:, 0], color="0.3"
    )
    axes.plot(
        tally.structure.stimuli[seen, 0], observed[:, 0], "o", color=COLORS[0], ms=3, alpha=0.7
    )
    axes.set(ylim=(-0.06, 1.06), yticks=(0, 0.5, 1))


def _on_a_plane(axes: "Axes", fits: Fits, group: int, condition: int, tally: Tally) -> None:
    from matplotlib.colors import to_rgb

    (seen, observed), points = _seen(tally), tally.structure.stimuli
    x, y = (_span(values, _GRID) for values in points.T)
    grid = np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2)
    p = fits.predict(tally.structure.asking(grid), condition, group).reshape(_GRID, _GRID, -1)
    palette = np.array([to_rgb(COLORS[i % 8]) for i in range(p.shape[2])])

    def shade(shares: np.ndarray) -> np.ndarray:
        """From white, for no preference, to the color of the likeliest response."""
        sure = (shares.max(axis=-1, keepdims=True) * len(palette) - 1) / (len(palette) - 1)
        return np.asarray(1 - sure * (1 - palette[shares.argmax(axis=-1)])).clip(0, 1)

    extent = x[0], x[-1], y[0], y[-1]
    axes.imshow(
        0.7 + 0.3 * shade(p), extent=extent, origin="lower", aspect="auto", interpolation="bilinear"
    )
    for k in range(1, len(palette)):
        lead = p[..., k] - np.delete(p, k, axis=2).max(axis=2)
        if lead.min() < 0 < lead.max():
            axes.contour(x, y, lead, [0], colors="0.15", linewidths=0.9)
    few = len(observed) < 120
    look = {"s": 16 if few else 3, "linewidths": 0.4 * few, "rasterized": not few}
    axes.scatter(points[seen, 0], points[seen, 1], c=shade(observed), edgecolors="0.2", **look)  # type: ignore[arg-type]


def _against_prediction(axes: "Axes", fits: Fits, group: int, condition: int, tally: Tally) -> None:
    seen, observed = _seen(tally)
    axes.plot([0, 1], [0, 1], color="0.7", linewidth=0.8)
    p = fits.predict(tally.structure, condition, group)[seen, 0]
    axes.plot(p, observed[:, 0], "o", color=COLORS[0], ms=3, alpha=0.6, markeredgewidth=0)
