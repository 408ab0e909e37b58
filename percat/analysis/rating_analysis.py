"""The analysis of a study's similarity ratings, one condition and part at a time."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from percat.analysis.arrays import Array
from percat.analysis.data.inclusion import Cohort
from percat.analysis.data.trials import Trials
from percat.analysis.reports.report import Report
from percat.analysis.reports.scaling import add_raters, add_solution, add_stress
from percat.analysis.scaling.ratings import Ratings
from percat.analysis.scaling.results import raters, scaling, stress_by_dimensions
from percat.analysis.scaling.solutions import nonmetric
from percat.errors import PercatError
from percat.study import Item, StimulusSet


@dataclass(frozen=True)
class RatedSet:
    """One condition's ratings of one part's stimuli. `labels` says which, if there are several."""

    ratings: Ratings
    stimuli: StimulusSet
    labels: Mapping[str, str]

    @property
    def items(self) -> list[Item]:
        by_name = {item.name: item for item in self.stimuli.items}
        return [by_name[name] for name in self.ratings.items]

    @property
    def physical(self) -> dict[str, Array]:
        items = self.items
        return {d: np.array([item.values[d] for item in items]) for d in self.stimuli.dimensions}

    @property
    def n_dimensions(self) -> int:
        """A circle needs two, and so do pictures with no dimensions of their own."""
        return len(self.stimuli.dimensions) + len(self.stimuli.periods) or 2


def scale_nonmetrically(report: Report, rated: RatedSet) -> None:
    solve = partial(nonmetric, rated.ratings)
    most = min(rated.n_dimensions + 2, len(rated.ratings.items) - 2)
    add_stress(report, stress_by_dimensions(solve, most), **rated.labels)
    # A circle cannot be matched to its angle by rotation.
    physical = None if rated.stimuli.periods else rated.physical
    solution = scaling(rated.ratings, solve(rated.n_dimensions), physical)
    add_solution(report, solution, (), **rated.labels)


def analyse_ratings(
    report: Report,
    cohort: Cohort,
    trials: Trials,
    least_agreement: float | None = None,
    scale: Callable[[Report, RatedSet], None] = scale_nonmetrically,
) -> None:
    table = trials.table
    if "similarity" not in table:
        return
    rated = table[(table["phase"] == "rating") & table["similarity"].notna()]
    for (condition, part), rows in rated.groupby(["condition", "part"], sort=False):
        labels = {"condition": str(condition)} if cohort.design.factors else {}
        if rated["part"].nunique() > 1:
            labels["part"] = str(part)
        report.heading(": ".join(["Similarity", *labels.values()]))
        stimuli = cohort.included[rows["participant"].iloc[0]].record.stimuli[str(part)]
        try:
            ratings = Ratings.of_trials(trials.scoring(table.index.isin(rows.index)))
            found = raters(ratings, least_agreement)
            add_raters(report, found, **labels)
            scale(report, RatedSet(found.kept, stimuli, labels))
        except PercatError as error:
            report.cannot("the scaling solution", error)
