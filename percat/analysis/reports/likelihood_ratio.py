"""The tests of nested models."""

import pandas as pd

from percat.analysis.reports.report import Report
from percat.analysis.statistics import apa

_DETAILS = ["n_trials", "p", "n_participants", "adjusted_chi_square", "adjusted_df", "why_no_p"]
OVER_PEOPLE = (
    "People are the unit: χ² and its degrees of freedom are adjusted for how much they differ "
    "(Rao & Scott, 1984), and N counts them."
)


def add_likelihood_ratios(report: Report, tests: pd.DataFrame) -> None:
    if tests.empty:
        return
    sentences = [
        "Likelihood-ratio tests. A small p says that the full model describes the responses better "
        "than chance would let it. The test takes the likelihood-ratio χ² or the score χ², "
        "whichever is smaller."
    ]
    if tests["restricted"].str.endswith(", restricted").any():
        sentences.append("A restricted model lacks what --set or --lapse freed, or --vary split.")
    if (tests["n_participants"] > 1).any():
        sentences += ["A pooled fit is tested on its people's average responses.", OVER_PEOPLE]
    shown = tests.drop(columns=_DETAILS).assign(test=results_in_words(tests))
    report.table("likelihood_ratio_tests", tests, " ".join(sentences), shown)


def results_in_words(tests: pd.DataFrame) -> list[str]:
    return [
        f"no test: {why_no_p}"
        if why_no_p
        else apa.chi_square(statistic, df, n_people if n_people > 1 else n_trials, p)
        for n_trials, p, n_people, statistic, df, why_no_p in tests[_DETAILS].to_numpy().tolist()
    ]
