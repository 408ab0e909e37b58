"""Which files were read, and which were not."""

from collections.abc import Sequence

import pandas as pd

from percat.analysis.data.trials import FileRead
from percat.analysis.reports.report import Report
from percat.analysis.statistics import apa


def add_files(report: Report, files: Sequence[FileRead]) -> None:
    if not files:
        return
    table = pd.DataFrame(files)
    table.insert(1, "read", table["reason"] == "")
    n_read = int(table["read"].sum())
    caption = f"Read: {n_read:,} of {apa.counted(len(files), 'file')}."
    if n_read < len(files):
        caption += " Check that none of the others holds data that you meant to analyse."
    report.table("files", table, caption, table.sort_values("read", kind="stable"))
