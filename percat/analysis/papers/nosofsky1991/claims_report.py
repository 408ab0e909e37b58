"""The tests of the paper's claims."""

import pandas as pd

from percat.analysis.reports.report import Report
from percat.analysis.statistics import apa


def add_claims(report: Report, tests: pd.DataFrame) -> None:
    tests["result"] = [
        apa.chi_square(*row) if row[1] > 0 else "no test: the data do not bear on it"
        for row in tests[["chi_square", "df", "n_trials", "p"]].itertuples(index=False)
    ]
    report.table(
        "likelihood_ratio_tests",
        tests,
        "Likelihood-ratio tests, in which a small p supports the claim. Like the paper's, they "
        "treat pooled trials as independent, so where people differ the p values are too small.",
        tests.sort_values("claim", kind="stable")[["claim", "group", "result"]],
        fold=False,
    )
