"""Files of ratings, as a row for each pair."""

from collections.abc import Sequence

from percat.analysis.data.request import Request
from percat.analysis.data.sources import read_columns
from percat.analysis.data.trials import FileRead
from percat.tables import Source, Table


def read_pairs(
    sources: "Sequence[Source]", optional: Sequence[str], request: Request
) -> tuple[Table, list[FileRead], int]:
    """The rows, the files, and the sign that makes the `similarity` column rise with likeness."""
    needed = ["item1", "item2", "similarity", *request.filtered]
    table, files = read_columns(sources, needed, optional, request)
    return table, files, -1 if request.ratings == "dissimilarity" else 1
