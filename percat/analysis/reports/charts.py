"""The few kinds of chart that reports are made of."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from percat.plotting import COLORS, MARKERS, panels

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Where = str | None


def _split(table: pd.DataFrame, by: Where) -> list[tuple[str, pd.DataFrame]]:
    if by is None:
        return [("", table)]
    return [(str(name), rows) for name, rows in table.groupby(by, sort=False)]


def _facets(
    table: pd.DataFrame, panel: Where, series: Where, **layout: Any
) -> "tuple[Figure, list[tuple[Axes, str, int, pd.DataFrame]]]":
    """For each series of each panel: its axes, its name, its place among all series, its rows."""
    parts = _split(table, panel)
    figure, all_axes = panels(len(parts), **layout)
    order = [name for name, _ in _split(table, series)]
    cells = []
    for axes, (title, rows) in zip(all_axes, parts, strict=True):
        axes.set_title(title)
        cells += [(axes, name, order.index(name), some) for name, some in _split(rows, series)]
    return figure, cells


def _finish(figure: "Figure", x_label: str, y_label: str) -> "Figure":
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        axes.set(xlabel=x_label, ylabel=y_label)
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
        spec = axes.get_subplotspec()
        if spec and not spec.is_first_col():
            axes.set_ylabel("")
    if len(entries) > 1:
        columns = min(len(entries), max(2, int(figure.get_figwidth() / 1.6)))
        figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=columns)
    return figure


def _look(i: int) -> dict[str, Any]:
    return {"color": COLORS[i % len(COLORS)], "marker": MARKERS[i % len(MARKERS)]}


def lines(
    table: pd.DataFrame,
    x: str,
    y: str,
    labels: tuple[str, str],
    *,
    series: Where = None,
    panel: Where = None,
    error: Where = None,
    y_limits: tuple[float, float] | None = (-0.03, 1.03),
    level: float | None = None,
    markers: bool = True,
    columns: int = 3,
) -> "Figure":
    """`level` draws a dotted reference line."""
    from matplotlib.ticker import MaxNLocator

    figure, cells = _facets(table, panel, series, columns=columns, square=False)
    for axes, name, i, rows in cells:
        look = _look(i)
        if not markers:
            look |= {"marker": "", "linestyle": ["-", "--", ":"][i % 3]}
        bars = rows[error].fillna(0) if error else None
        drawn = axes.errorbar(rows[x], rows[y], bars, elinewidth=0.8, **look)
        drawn.lines[0].set_label(name)
        if table[x].dtype.kind in "iu":
            axes.xaxis.set_major_locator(MaxNLocator(7, integer=True, min_n_ticks=1))
        if y_limits:
            axes.set_ylim(y_limits)
        if level is not None:
            axes.axhline(level, color="0.6", linestyle=":", linewidth=0.8, zorder=0)
    return _finish(figure, *labels)


def scatter(
    table: pd.DataFrame,
    x: str,
    y: str,
    labels: tuple[str, str],
    *,
    series: Where = None,
    panel: Where = None,
    diagonal: bool = True,
    unit: bool = True,
    joined: bool = False,
    columns: int = 3,
) -> "Figure":
    """`unit` fixes both axes from 0 to 1."""
    figure, cells = _facets(table, panel, series, columns=columns, square=True)
    for axes, name, i, rows in cells:
        crowded = len(rows) > 150
        axes.plot(
            rows[x],
            rows[y],
            linestyle="-" if joined else "",
            label=name,
            markersize=2 if crowded else 4,
            alpha=0.35 if crowded else 0.85,
            markeredgewidth=0,
            rasterized=len(rows) > 3000,
            **_look(i),
        )
        if unit:
            axes.set(xlim=(-0.04, 1.04), ylim=(-0.04, 1.04), xticks=(0, 0.5, 1), yticks=(0, 0.5, 1))
        if diagonal:
            anchor = float(rows[x].mean())
            axes.axline((anchor, anchor), slope=1, color="0.7", linewidth=0.8, zorder=0)
    return _finish(figure, *labels)


def bars(
    table: pd.DataFrame,
    x: str,
    y: str,
    y_label: str,
    *,
    series: Where = None,
    panel: Where = None,
    error: Where = None,
    level: float | None = None,
    y_limits: tuple[float, float] | None = None,
    columns: int = 2,
) -> "Figure":
    figure, cells = _facets(table, panel, series, columns=columns, square=False)
    places: Mapping[object, int] = {name: i for i, name in enumerate(table[x].unique())}
    n_series = max(i for _, _, i, _ in cells) + 1
    width = 0.8 / n_series
    names: Sequence[str] = [str(name).replace("_", "\n") for name in places]
    crowded = sum(max(map(len, name.split("\n"))) for name in names) > 38
    for axes, name, i, rows in cells:
        at = np.array([places[value] for value in rows[x]]) + (i - (n_series - 1) / 2) * width
        spread = rows[error].fillna(0) if error else None
        color = COLORS[i % len(COLORS)]
        axes.bar(
            at, rows[y], width * 0.92, yerr=spread, label=name, color=color, error_kw={"lw": 0.8}
        )
        axes.set_xticks(
            range(len(names)),
            names,
            rotation=35 if crowded else 0,
            ha="right" if crowded else "center",
        )
        if y_limits:
            axes.set_ylim(y_limits)
        if level is not None:
            axes.axhline(level, color="0.4", linestyle=":", linewidth=0.8)
    drawn = {
        (axes, places[value], i): height
        for axes, _, i, rows in cells
        for value, height in zip(rows[x], rows[y], strict=True)
    }
    # A missing bar and a bar of 0 look alike, so each says which it is.
    for axes in dict.fromkeys(axes for axes, _, _, _ in cells):
        for place, i in product(places.values(), range(n_series)):
            height = drawn.get((axes, place, i), np.nan)
            middle = place + (i - (n_series - 1) / 2) * width
            if np.isnan(height):
                axes.text(middle, 0, " no data", rotation=90, ha="center", va="bottom", size=7)
            elif height == 0:
                axes.text(middle, 0, "0", ha="center", va="bottom", size=7)
        axes.set_xlim(-0.55, len(places) - 0.45)
    return _finish(figure, "", y_label)
