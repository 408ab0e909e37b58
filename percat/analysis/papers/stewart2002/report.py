"""The Results sections of Stewart and Chater (2002), written from a lab's own sessions."""

from functools import partial

import pandas as pd

from percat.analysis.data.cohort import Cohort
from percat.analysis.papers.stewart2002.gradients import (
    LEVEL,
    PartPair,
    as_lopsided,
    individual_tests,
    more_than_chance,
)
from percat.analysis.reports import charts
from percat.analysis.reports.anovas import add_anova
from percat.analysis.reports.learning import mean_and_error, training_trials
from percat.analysis.reports.report import Report
from percat.analysis.statistics import apa
from percat.analysis.statistics.tests import t_test
from percat.errors import PercatError
from percat.study.drawn import CRITICAL, VERIFICATION

_Y_LABEL = "P(high-variability response)"
_PEOPLE_A_FIGURE = 16


def _by_person(
    cohort: Cohort, trials: pd.DataFrame, dv: str, within: tuple[str, ...] = ()
) -> pd.DataFrame:
    means = trials.groupby(["participant", *within], sort=False)[dv].mean().dropna().reset_index()
    return cohort.people.merge(means, on="participant")


def _mean_and_se(values: "pd.Series[float]") -> str:
    error = values.std() / len(values) ** 0.5
    return f"M = {apa.proportion(values.mean())}, SE = {apa.proportion(error)}"


def add_critical_item(report: Report, cohort: Cohort) -> None:
    """Experiment 1."""
    trials, factors = cohort.trials, list(cohort.design.factors)
    report.heading("Accuracy")
    training = _by_person(cohort, training_trials(cohort), "correct")
    groups = {str(name): own["correct"] for name, own in training.groupby("condition", sort=False)}
    if groups:
        test = f", {t_test(*groups.values())}" if len(groups) == 2 else ""
        means = "; ".join(f"{name} ({_mean_and_se(own)})" for name, own in groups.items())
        report.say(f"Proportion correct in training: {means}{test}.")
        report.keep("accuracy", training.assign(trials="training"))
    checks = _by_person(cohort, trials[trials["role"] == VERIFICATION], "correct")
    if len(checks):
        report.say(
            f"Proportion correct on the verification items: {_mean_and_se(checks['correct'])}."
        )
        report.keep("accuracy", checks.assign(trials=VERIFICATION))
        add_anova(report, "verification accuracy", checks, "correct", (), factors)

    report.heading("The critical item")
    critical = trials[(trials["role"] == CRITICAL) & (trials["response"] != "")]
    if critical.empty:
        report.cannot("responses to the critical item", "No one answered it.")
        return
    categories = cohort.design.parts[0].categories
    high = max(categories, key=lambda name: getattr(categories[name].normal, "sd", [0]))
    people = _by_person(cohort, critical.assign(p_high=critical["response"] == high), "p_high")
    report.keep("critical_by_participant", people)
    keys = factors or ["condition"]
    table = mean_and_error(people, keys, "p_high")
    tests = [t_test(own["p_high"], 0.5) for _, own in people.groupby(keys, sort=False)]
    table = table.join(pd.DataFrame(tests))
    report.table(
        "critical_item",
        table,
        "The proportion of high-variability responses to the critical item (the paper's Table 1), "
        "with two-sided tests against .5.",
        table[[*keys, "n", "p_high", "se"]].assign(against_chance=[str(test) for test in tests]),
    )
    report.figure(
        "critical_item",
        partial(
            charts.bars,
            table,
            keys[-1],
            "p_high",
            _Y_LABEL,
            series=keys[0] if len(keys) > 1 else None,
            error="se",
            level=0.5,
            y_limits=(0, 1),
        ),
        "Below the dotted line people chose the more similar category, as exemplar models predict. "
        "Above it they chose the more likely one, as distributional models predict. Bars are "
        "standard errors.",
    )
    add_anova(report, "high-variability responses", people, "p_high", (), factors)


def add_gradients(report: Report, cohort: Cohort) -> None:
    """Experiments 2 and 3."""
    try:
        found = [PartPair.of(session.record.stimuli) for session in cohort.sessions.values()]
        if any(own != found[0] for own in found):
            raise PercatError(
                "The sets of transfer items do not line up in the same way for everyone."
            )
    except PercatError as error:
        report.cannot("the generalization gradients", error)
        return
    pair, design = found[0], cohort.design
    between = [*design.factors, *design.counterbalance]
    transfer = pair.transfer(cohort.trials)
    order = {part: i for i, part in enumerate(pair.parts)}
    transfer = transfer.sort_values("part", key=lambda parts: parts.map(order), kind="stable")

    report.heading("Accuracy")
    old = transfer[transfer["trained"]]
    for name, own in (
        ("training accuracy", training_trials(cohort)),
        ("accuracy on old items in transfer", old),
    ):
        if len(own):
            scores = _by_person(cohort, own, "correct", ("part", "category"))
            report.say(f"Mean {name} was {apa.proportion(scores['correct'].mean())}.")
            add_anova(report, name, scores, "correct", ("part", "category"), between)
    table = mean_and_error(old, ["part", "category"], "high").sort_values(
        ["part", "category"], ascending=[True, False]
    )
    caption = (
        "High-variability responses to old exemplars in transfer (the paper's Tables 2 and 3)."
    )
    report.table("old_items", table.rename(columns={"high": "p_high"}), caption)

    report.heading("Generalization gradients")
    for position in ("absolute", "relative")[: 1 + pair.shifted]:
        _add_gradient(report, cohort, transfer, pair, position, between)
    report.heading("Individual participants")
    _add_individuals(report, transfer, pair)


def _placed(transfer: pd.DataFrame, position: str) -> pd.DataFrame:
    own = transfer.dropna(subset=position)
    return own.assign(set=own[position].astype(int), p_high=own["high"]).sort_values(
        "set", kind="stable"
    )


def _add_gradient(
    report: Report,
    cohort: Cohort,
    transfer: pd.DataFrame,
    pair: PartPair,
    position: str,
    between: list[str],
) -> None:
    own = _placed(transfer, position)
    if own["part"].nunique() < 2:
        report.cannot(f"the gradient by {position} position", "No sets have answers in both parts.")
        return
    table = mean_and_error(own, ["part", "set"], "p_high")
    report.keep("gradients", table.assign(position=position))
    scores = _by_person(cohort, own, "p_high", ("part", "set"))
    report.keep("gradients_by_participant", scores.assign(position=position))
    (first, second), means = pair.parts, scores.groupby("part")["p_high"].mean()
    meaning = {
        "absolute": "Sets with one number have the same size in both structures",
        "relative": "Sets with one number are equally far from the nearest exemplars",
    }[position]
    report.figure(
        f"gradient_{position}",
        partial(
            charts.lines,
            table,
            "set",
            "p_high",
            (f"Set, by {position} position", _Y_LABEL),
            series="part",
            error="se",
        ),
        f"{meaning}, and set 1 is nearest the low-variability category. High-variability responses "
        f"averaged {apa.proportion(means[first])} in {first} and {apa.proportion(means[second])} "
        f"in {second}. Bars are standard errors.",
    )
    add_anova(
        report, f"the gradient by {position} position", scores, "p_high", ("part", "set"), between
    )


def _add_individuals(report: Report, transfer: pd.DataFrame, pair: PartPair) -> None:
    tests = individual_tests(transfer, pair.parts)
    if tests.empty:
        report.cannot("each person's test", "No one answered matching sets in both parts.")
        return
    (first, second), n, rows = pair.parts, len(tests), []
    for name, column in (("paper's χ²", "p"), ("stratified test", "stratified_p")):
        changes = tests.loc[tests[column] < LEVEL, "change"]
        p = more_than_chance(len(changes), n)
        rows.append((f"significant by the {name}", len(changes), n, p))
        report.say(
            f"By the {name}, {len(changes)} of {n} differed between the parts at p < .05: "
            f"{(changes > 0).sum()} gave more high-variability responses in {second} than in "
            f"{first}, and {(changes < 0).sum()} fewer. The binomial chance of so many is "
            f"{apa.p_value(p)}."
        )
    n_up, n_down = (int((sign * tests["change"] > 1e-12).sum()) for sign in (1, -1))
    p = min(1.0, 2 * as_lopsided(n_up, n_up + n_down)) if n_up + n_down else 1.0
    rows.append(("increased, of those who changed", n_up, n_up + n_down, p))
    report.keep("binomial_tests", pd.DataFrame(rows, columns=["count_of", "count", "n", "p"]))
    report.say(
        f"In all, {n_up} increased and {n_down} decreased, two-sided sign test {apa.p_value(p)}. "
        "The stratified test compares like sets with like, so it is the more sensitive. Slow drift "
        "in a person's bias cannot be told from the effect of a condition that comes in one block, "
        "so either test can be significant through drift alone."
    )
    caption = "Each person's change, with both tests deflated for lag-1 autocorrelation (df = 1)."
    report.table("individual_tests", tests, caption)
    gradients = (
        _placed(transfer, "relative")
        .groupby(["participant", "part", "set"], sort=False)["p_high"]
        .mean()
        .reset_index()
    )
    names = tests["participant"].tolist()
    for start in range(0, min(n, 4 * _PEOPLE_A_FIGURE), _PEOPLE_A_FIGURE):
        own = gradients[gradients["participant"].isin(names[start : start + _PEOPLE_A_FIGURE])]
        report.figure(
            "individual_gradients",
            partial(
                charts.lines,
                own,
                "set",
                "p_high",
                ("Set", "P(high)"),
                series="part",
                panel="participant",
                columns=4,
            ),
            f"The gradients of participants {start + 1} to {min(start + _PEOPLE_A_FIGURE, n)} of "
            f"{n}, by relative position. Lines that lie apart are what the tests detect.",
        )
