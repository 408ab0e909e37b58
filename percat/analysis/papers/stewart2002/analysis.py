"""The paper's analyses, for a lab's own sessions."""

import pandas as pd

from percat.analysis.data.inclusion import Cohort
from percat.analysis.data.trials import Trials
from percat.analysis.papers.nosofsky1991.analysis import LEAST_AGREEMENT
from percat.analysis.papers.stewart2002 import report as sections
from percat.analysis.papers.stewart2002.critical_item import critical_item_results
from percat.analysis.papers.stewart2002.gradient_results import gradient_results
from percat.analysis.papers.stewart2002.similarity import two_categories, variability_ratio
from percat.analysis.rating_analysis import RatedSet, analyse_ratings, scale_nonmetrically
from percat.analysis.reports.report import Report
from percat.analysis.reports.scaling import add_solution
from percat.analysis.scaling.results import scaling
from percat.analysis.scaling.solutions import indscal, nonmetric
from percat.errors import PercatError
from percat.study.drawn import CRITICAL

# The columns that these analyses put in one table with the study's factors.
_BESIDE_FACTORS = ["p_high", "n", "se", "t", "df", "p", "p_from", "trials", "n_trials", "timeouts"]
_BESIDE_FACTORS += ["timed_out", "position", "measure", "against_chance"]


def analyse(report: Report, cohort: Cohort, trials: Trials) -> None:
    """Each experiment's analyses need its kind of stimuli: a critical item, sets, or pairs."""
    renamed = cohort.with_factors_beside(_BESIDE_FACTORS)
    people = renamed.people.set_index("participant")
    levels = {name: trials.table["participant"].map(people[name]) for name in people.columns}
    table = pd.DataFrame({**trials.table, **levels}, copy=False)
    if (table["role"] == CRITICAL).any():
        sections.add_critical_item(report, critical_item_results(renamed, table))
    if trials.table["set"].notna().any():
        try:
            sections.add_gradients(report, gradient_results(renamed, table))
        except PercatError as error:
            report.cannot("the generalization gradients", error)
    _analyse_ratings(report, cohort, trials)


def _analyse_ratings(report: Report, cohort: Cohort, trials: Trials) -> None:
    ratios = []

    def scale(report: Report, rated: RatedSet) -> None:
        if not two_categories(rated):
            scale_nonmetrically(report, rated)
            return
        method = indscal
        if len(rated.ratings.participants) == 1:
            report.cannot("INDSCAL", "It needs two raters, so this is a non-metric solution.")
            method = nonmetric
        solution = method(rated.ratings, rated.n_dimensions)
        categories = [item.category for item in rated.items]
        add_solution(report, scaling(rated.ratings, solution), categories, **rated.labels)
        ratios.append({**rated.labels, **variability_ratio(rated, solution.coordinates)})

    analyse_ratings(report, cohort, trials, LEAST_AGREEMENT, scale)
    if ratios:
        sections.add_variability_ratios(report, pd.DataFrame(ratios))
