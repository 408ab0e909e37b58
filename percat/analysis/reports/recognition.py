"""Old/new answers."""

from functools import partial

import pandas as pd

from percat.analysis.reports import charts
from percat.analysis.reports.report import Report
from percat.analysis.statistics import apa


def add_roc(report: Report, table: pd.DataFrame) -> None:
    report.heading("Recognition confidence")
    if table.empty:
        report.cannot("the ROC", "It needs confidence ratings of both old and new stimuli.")
        return
    report.keep("roc", table)
    areas = table.groupby("condition", sort=False)["area"].first()
    report.figure(
        "roc",
        partial(
            charts.scatter,
            table,
            "false_alarms",
            "hits",
            ("False-alarm rate", "Hit rate"),
            series="condition",
            joined=True,
        ),
        "Each curve pools its condition's answers. The further it bows above the diagonal, the "
        "better they tell old from new. The "
        "area under it, where .50 is chance, is "
        + "; ".join(f"{apa.proportion(area)} in {name}" for name, area in areas.items())
        + ".",
    )
