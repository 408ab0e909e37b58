"""The tests of the paper's claims."""

import pandas as pd

from percat.analysis.reports.likelihood_ratio import OVER_PEOPLE, results_in_words
from percat.analysis.reports.report import Report
from percat.analysis.statistics import apa


def add_claims(report: Report, tests: pd.DataFrame) -> None:
    if "n_participants" in tests:
        results = results_in_words(tests)
        caption = "Likelihood-ratio tests, in which a small p supports the claim."
        if (tests["n_participants"] > 1).any():
            caption += f" {OVER_PEOPLE}"
    else:
        columns = tests[["chi_square", "df", "n_trials", "p"]]
        results = [apa.chi_square(*row) for row in columns.itertuples(index=False)]
        caption = (
            "A reproduction of the paper's likelihood-ratio tests, which take trials as the unit. "
            "No conclusion is drawn from them here: a test over people needs each person's "
            "answers, and the paper prints only totals."
        )
    tests = tests.assign(result=results)
    shown = tests.sort_values("claim", kind="stable")[["claim", "group", "result"]]
    report.table("likelihood_ratio_tests", tests, caption, shown, fold=False)
