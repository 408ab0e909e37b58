"""Experiment 1: an item that is more like one category, yet likelier under the other."""

from dataclasses import dataclass

import pandas as pd

from percat.analysis.behaviour.anova import Anova, collected_anova
from percat.analysis.behaviour.learning import training_trials
from percat.analysis.behaviour.means import mean_and_error, person_means
from percat.analysis.data.inclusion import Cohort
from percat.analysis.statistics.tests import TTest, t_test
from percat.study.drawn import CRITICAL, VERIFICATION


@dataclass(frozen=True)
class Accuracy:
    """`training_test` compares the conditions that had training trials, if there are two."""

    by_participant: pd.DataFrame
    training: pd.DataFrame
    training_test: TTest | None
    verification: pd.DataFrame
    verification_anova: Anova | None


@dataclass(frozen=True)
class CriticalItem:
    """`cells` has a row for each combination of `factors`, tested against .5."""

    accuracy: Accuracy
    factors: list[str]
    by_participant: pd.DataFrame
    cells: pd.DataFrame
    anova: Anova | None


def critical_item_results(cohort: Cohort, table: pd.DataFrame) -> CriticalItem:
    accuracy, factors = _accuracy(cohort, table), list(cohort.design.factors)
    keys = factors or ["condition"]
    critical = table[(table["role"] == CRITICAL) & (table["response"] != "")]
    if critical.empty:
        return CriticalItem(accuracy, keys, pd.DataFrame(), pd.DataFrame(), None)
    categories = cohort.design.parts[0].categories
    high = max(categories, key=lambda name: getattr(categories[name].normal, "sd", [0]))
    critical = critical.assign(p_high=critical["response"] == high)
    people = person_means(cohort.people, critical, "p_high")
    tests = [t_test(cell["p_high"], 0.5) for _, cell in people.groupby(keys, sort=False)]
    cells = mean_and_error(people, keys, "p_high").join(pd.DataFrame(tests))
    anova = collected_anova("high-variability responses", people, "p_high", (), factors)
    return CriticalItem(accuracy, keys, people, cells, anova)


def _accuracy(cohort: Cohort, table: pd.DataFrame) -> Accuracy:
    training = person_means(cohort.people, training_trials(table), "correct")
    groups = [rows["correct"] for _, rows in training.groupby("condition", sort=False)]
    checks = person_means(cohort.people, table[table["role"] == VERIFICATION], "correct")
    training, checks = training.assign(trials="training"), checks.assign(trials=VERIFICATION)
    anova = None
    if len(checks):
        factors = list(cohort.design.factors)
        anova = collected_anova("verification accuracy", checks, "correct", (), factors)
    return Accuracy(
        pd.concat([rows for rows in (training, checks) if len(rows)] or [training]),
        mean_and_error(training, ["trials", "condition"], "correct"),
        t_test(*groups) if len(groups) == 2 else None,
        mean_and_error(checks, ["trials"], "correct"),
        anova,
    )
