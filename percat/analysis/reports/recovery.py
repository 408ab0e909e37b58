"""The report of a recovery study."""

from collections.abc import Sequence
from functools import partial

from percat.analysis.reports import charts
from percat.analysis.reports.report import Report
from percat.analysis.simulation.recovery import DECISIVE, N_STUDIES, Recovery
from percat.analysis.statistics import apa

ENOUGH_POWER = 0.8
_MOST_PANELS = 12


def recovery_report(
    name: str, recovery: Recovery, sizes: Sequence[int], spread: float, seed: int
) -> Report:
    report = Report(
        f"Can {name} tell these models apart?",
        mark="simulated",
    )
    people = recovery.people
    report.say(
        f"Under each model, {people['person'].max():,} people were simulated, with about "
        f"{people['n_trials'].median():.0f} responses each and parameters scattered by about "
        f"{spread:.0%}. Every model was then fitted to every person. "
        "Unless --set said otherwise, each model's typical values are those that best mimic the "
        "study's default responses, which makes the models hard to tell apart. On the other hand, "
        "real people follow no model exactly."
    )
    report.keep("fits", people)
    report.keep("parameters", recovery.parameters)
    if len(recovery.models) > 1:
        _add_model_recovery(report, recovery, sizes, seed)
    report.heading("Parameter recovery")
    table = recovery.parameter_recovery()
    if table.empty:
        report.cannot("parameter recovery", "These models have no free parameters.")
        return report
    caption = "Estimates against the truth. A flagged estimate is at a bound or not determined."
    report.table("parameter_recovery", table, caption)
    for model, own in recovery.parameters.dropna().groupby("model", sort=False):
        shown = own[
            own["parameter"].isin(own["parameter"].unique()[:_MOST_PANELS]) & ~own["flagged"]
        ]
        scores = table[table["model"] == model].set_index("parameter")["rank_correlation"].dropna()
        if shown.empty or scores.empty:
            continue
        report.figure(
            f"recovery_{model}",
            partial(
                charts.scatter,
                shown,
                "true",
                "estimate",
                ("True", "Estimated"),
                panel="parameter",
                unit=False,
                columns=4,
            ),
            f"The {model} model, one point a person, without flagged estimates. Rank correlations "
            f"run from {apa.proportion(scores.min())} ({scores.idxmin()!s}) to "
            f"{apa.proportion(scores.max())}.",
        )
    return report


def _add_model_recovery(
    report: Report, recovery: Recovery, sizes: Sequence[int], seed: int
) -> None:
    report.heading("Model recovery")
    report.table(
        "confusion",
        recovery.confusion(),
        "Of the people simulated under each model (rows), the share that each model fits best by "
        "BIC (columns). A model that can mimic a simpler one loses to it.",
    )
    report.heading("Power")
    power = recovery.power(sizes, seed)
    verdicts = []
    for model, own in power.groupby("true_model", sort=False):
        enough = own.loc[own["power"] >= ENOUGH_POWER, "participants"]
        verdicts.append(f"{model}: {enough.min() if len(enough) else f'more than {max(sizes)}'}")
    report.figure(
        "power",
        partial(
            charts.lines,
            power,
            "participants",
            "power",
            ("Participants", "Power"),
            series="true_model",
            level=ENOUGH_POWER,
        ),
        "How often the true model's protected exceedance probability passes "
        f"{apa.proportion(DECISIVE)}, in {N_STUDIES} studies drawn from the simulated people. Of "
        f"the sizes tried, the smallest with {ENOUGH_POWER:.0%} power is, for "
        f"{'; '.join(verdicts)}.",
    )
    report.table("power", power, "Power, and how often a wrong model wins as decisively.")
