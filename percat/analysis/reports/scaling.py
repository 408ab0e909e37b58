"""Scaling solutions, for `percat scale` and for a study of similarity ratings."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist

from percat.analysis.arrays import Array
from percat.analysis.data.cohort import Cohort
from percat.analysis.reports import charts
from percat.analysis.reports.report import Report
from percat.analysis.scaling.ratings import Ratings
from percat.analysis.scaling.solutions import Solution, indscal, nonmetric
from percat.analysis.statistics import apa
from percat.analysis.statistics.tests import correlation
from percat.errors import PercatError
from percat.plotting import COLORS, panels
from percat.study import StimulusSet
from percat.tables import Labels

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Nosofsky's (1991) rule for leaving a rater out.
LEAST_AGREEMENT = 0.5
_MOST_POINTS = 3000


def agreeing_raters(
    report: Report, ratings: Ratings, least: float | None, **labels: str
) -> Ratings:
    agreement = ratings.agreement()
    kept = np.ones(len(agreement), dtype=bool) if least is None else agreement >= least
    columns = {
        "participant": ratings.participants,
        "pairs": np.isfinite(ratings.values).sum(axis=1),
    }
    report.keep("raters", pd.DataFrame({**labels, **columns, "r": agreement, "included": kept}))
    n_items = len(ratings.items)
    report.say(
        f"{apa.counted(len(kept), 'participant')} rated {ratings.pairs.shape[1]:,} of the "
        f"{n_items * (n_items - 1) // 2:,} pairs of {n_items} items.",
        ""
        if least is None
        else f"Left out for correlating below {apa.proportion(least)} with the mean of all: "
        f"{', '.join(np.array(ratings.participants)[~kept]) or 'no one'}.",
    )
    return ratings.keeping(kept)


def add_stress_by_dimensions(
    report: Report, solve: Callable[[int], Solution], most: int, **labels: str
) -> None:
    sizes = range(1, most + 1)
    table = pd.DataFrame(
        {**labels, "dimensions": sizes, "stress": [solve(k).stress for k in sizes]}
    )
    report.keep("stress", table)
    report.figure(
        "stress",
        partial(
            charts.lines,
            table,
            "dimensions",
            "stress",
            ("Dimensions", "Stress"),
            y_limits=(0, 1.1 * table["stress"].max() + 1e-3),
        ),
        "Stress falls as dimensions are added: "
        f"{', '.join(apa.proportion(s, 3) for s in table['stress'])}. Enough dimensions is where "
        "it stops falling steeply.",
    )


def add_solution(
    report: Report,
    ratings: Ratings,
    solution: Solution,
    physical: Mapping[str, Array] | None = None,
    colors: Sequence[str] = (),
    **labels: str,
) -> None:
    """`physical` values name the dimensions, and a non-metric solution is rotated to match them."""
    n_items, n_dimensions = solution.coordinates.shape
    names = [f"dim{m + 1}" for m in range(n_dimensions)]
    matches = ""
    if physical:
        solution, names = (
            solution.rotated_to(np.column_stack(list(physical.values()))),
            list(physical),
        )
        found = (
            f"{name} r = {apa.proportion(correlation(own, physical[name]))}"
            for name, own in zip(names, solution.coordinates.T, strict=True)
        )
        matches = f" It is rotated to match: {'; '.join(found).replace('_', ' ')}."
    variance = correlation(solution.distances.ravel(), solution.disparities.ravel()) ** 2
    kind = "non-metric" if solution.weights is None else "INDSCAL"
    fit = {
        "model": kind,
        "dimensions": n_dimensions,
        "stress": solution.stress,
        "r_squared": variance,
    }
    report.keep("fit", pd.DataFrame([{**labels, **fit, "converged": solution.converged}]))
    report.say(
        f"The {kind} solution in {apa.counted(n_dimensions, 'dimension')} has a stress of "
        f"{apa.proportion(solution.stress, 3)} (Kruskal's formula 1).{matches}",
        "The search did not converge, so try more starts or fewer dimensions."
        * (not solution.converged),
        "There are few ratings for so many coordinates, so the stress is flattering."
        * (ratings.pairs.shape[1] < 2 * n_items * n_dimensions),
    )
    columns = dict(zip(names, solution.coordinates.T, strict=True))
    report.table(
        "coordinates",
        pd.DataFrame({**labels, "item": ratings.items, **columns}),
        "The items' coordinates.",
    )
    report.figure(
        "configuration",
        partial(_configuration, ratings.items, columns, colors or [""] * n_items),
        "Items that were rated as similar lie close together.",
    )
    observed = ratings.mean[None] if solution.weights is None else ratings.values
    report.figure(
        "shepard",
        partial(_shepard, observed, solution),
        "Shepard diagram. The more closely distance falls as rated similarity rises, the better "
        "the fit.",
    )
    if solution.weights is not None:
        weights = dict(zip(names, solution.weights.T, strict=True))
        table = pd.DataFrame({**labels, "participant": ratings.participants, **weights})
        report.table(
            "weights", table, "Each person's weights on squared differences. They average 1."
        )


def _configuration(
    items: Sequence[str], columns: Mapping[str, Array], groups: Sequence[str]
) -> "Figure":
    names = list(columns)[:8]
    pairs = [
        (names[min(i, max(len(names) - 2, 0))], names[min(i + 1, len(names) - 1)])
        for i in range(0, len(names), 2)
    ]
    figure, all_axes = panels(len(pairs), columns=2)
    for axes, (across, up) in zip(all_axes, pairs, strict=True):
        x = columns[across]
        y = columns[up] if up != across else x.argsort().argsort().astype(float)
        for i, group in enumerate(dict.fromkeys(groups)):
            own = np.array(groups) == group
            axes.plot(x[own], y[own], "o", ms=3, color=COLORS[i % 8], label=group)
        for item, point in zip(items[:100], zip(x, y, strict=True), strict=False):
            axes.annotate(item, point, (2, 2), textcoords="offset points", size=5.5)
        axes.set(
            xlabel=across.replace("_", " "), ylabel=up.replace("_", " ") if up != across else "Rank"
        )
        axes.margins(0.08)
        if up != across:
            axes.set_aspect("equal", adjustable="datalim")
    if any(groups):
        figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


def _shepard(observed: Array, solution: Solution) -> "Figure":
    figure, (axes,) = panels(1)
    x, distances, disparities = (
        a.ravel() for a in (observed, solution.distances, solution.disparities)
    )
    shown = np.random.default_rng(0).permutation(np.flatnonzero(np.isfinite(x)))[:_MOST_POINTS]
    axes.plot(
        x[shown],
        distances[shown],
        "o",
        ms=2,
        alpha=0.4,
        markeredgewidth=0,
        color=COLORS[0],
        rasterized=True,
    )
    if solution.weights is None:
        order = np.lexsort((-disparities, x))
        axes.plot(x[order], disparities[order], color=COLORS[1], linewidth=1)
    axes.set(xlabel="Rated similarity", ylabel="Distance in the solution")
    return figure


def add_ratings(report: Report, cohort: Cohort) -> None:
    """Stimuli in two categories get INDSCAL and their spreads. Others get non-metric scaling."""
    rated = cohort.trials[
        (cohort.trials["phase"] == "rating") & cohort.trials["similarity"].notna()
    ]
    ratios = []
    for (condition, part), own in rated.groupby(["condition", "part"], sort=False):
        labels = {"condition": str(condition)} if cohort.design.factors else {}
        labels |= {"part": str(part)} if rated["part"].nunique() > 1 else {}
        report.heading(": ".join(["Similarity", *labels.values()]))
        sets = [
            cohort.sessions[name].record.stimuli[str(part)] for name in own["participant"].unique()
        ]
        columns = (Labels.of(own[name].tolist()) for name in ("participant", "item1", "item2"))
        try:
            if any(other.items != sets[0].items for other in sets):
                raise PercatError("People rated different stimuli under the same names.")
            ratings = Ratings.of(*columns, own["similarity"].to_numpy())  # type: ignore[call-arg, arg-type]
            ratings = agreeing_raters(report, ratings, LEAST_AGREEMENT, **labels)
            ratios += _add_space(report, ratings, sets[0], labels)
        except PercatError as error:
            report.cannot("the scaling solution", error)
    if ratios:
        report.heading("Variability of the categories")
        report.table(
            "variability_ratios",
            pd.DataFrame(ratios),
            "The mean distance within the more variable category over that within the other, in "
            "the scaling solution and physically. Stewart and Chater found it greater for the 1:4 "
            "and the expanded structure than for 1:2.",
        )


def _add_space(
    report: Report, ratings: Ratings, stimuli: StimulusSet, labels: dict[str, str]
) -> list[dict[str, object]]:
    by_name = {item.name: item for item in stimuli.items}
    items = [by_name[name] for name in ratings.items]
    physical = {
        name: np.array([item.values[name] for item in items]) for name in stimuli.dimensions
    }
    # A circle needs two dimensions, and cannot be matched to its angle by rotation.
    n_dimensions = len(physical) + len(stimuli.periods) or 2
    categories = np.array([item.category for item in items])
    sizes = {
        name: n
        for name, n in zip(*np.unique(categories, return_counts=True), strict=True)
        if name and n > 1
    }
    if len(sizes) != 2 or not physical:
        add_stress_by_dimensions(
            report, partial(nonmetric, ratings), min(n_dimensions + 2, len(items) - 2), **labels
        )
        add_solution(
            report,
            ratings,
            nonmetric(ratings, n_dimensions),
            None if stimuli.periods else physical,
            **labels,
        )
        return []
    if len(ratings.participants) == 1:
        report.cannot("INDSCAL", "It needs two raters, so this is a non-metric solution.")
    solution = (indscal if len(ratings.participants) > 1 else nonmetric)(ratings, n_dimensions)
    add_solution(report, ratings, solution, None, categories.tolist(), **labels)
    spreads = [
        {name: pdist(points[categories == name]).mean() for name in sizes}
        for points in (np.column_stack(list(physical.values())), solution.coordinates)
    ]
    low, high = sorted(sizes, key=spreads[0].__getitem__)
    physical_ratio, ratio = (own[high] / own[low] for own in spreads)
    return [
        {
            **labels,
            "raters": len(ratings.participants),
            "ratio": ratio,
            "physical_ratio": physical_ratio,
        }
    ]
