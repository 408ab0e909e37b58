"""The tests of nested models."""

import pandas as pd

from percat.analysis.reports.report import Report


def add_likelihood_ratios(report: Report, tests: pd.DataFrame) -> None:
    if tests.empty:
        return
    caption = "Likelihood-ratio tests. A restricted model lacks what --set freed or --vary split."
    report.table("likelihood_ratio_tests", tests, caption)
