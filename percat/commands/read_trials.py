"""The trials that the other commands work on, for analyses of one's own."""

from collections.abc import Mapping, Sequence

import pandas as pd

from percat.analysis.data.filters import Conditions
from percat.analysis.data.reading import read_choices
from percat.analysis.data.request import Request
from percat.tables import Source


def read_trials(
    data: "Source | Sequence[Source]",
    *,
    stimuli: "Source | None" = None,
    dims: str | Sequence[str] = (),
    by: str | Sequence[str] = (),
    vary: Mapping[str, str | Sequence[str]] | None = None,
    header: str | Sequence[str] = (),
    columns: Mapping[str, str] | None = None,
    where: Conditions | None = None,
    taught: Conditions | None = None,
    responses: Mapping[str, str] | None = None,
    categories: str | Sequence[str] = (),
    study: str | None = None,
    pool: bool = False,
) -> pd.DataFrame:
    """The trials that `fit` would score under the same options, in order, with a row for each.

    From percat's own sessions these are the transfer trials of everyone who is included or, if
    there are none, the training trials. Use `where={"phase": ["training", "transfer"]}` for both.

    Examples
    --------
    >>> rows = [{"response": "A", "block": 1}, {"response": "B", "block": 2}, {"block": 2}]
    >>> read_trials(rows, where={"block": 2}, categories="A,B")["response"].tolist()
    ['B']
    """
    request = Request.of(
        stimuli=stimuli,
        dims=dims,
        by=by,
        vary=vary,
        header=header,
        columns=columns,
        where=where,
        taught=taught,
        responses=responses,
        categories=categories,
        study=study,
        pool=pool,
    )
    table = read_choices(data, request).scored_table()
    return table.astype(dict.fromkeys(table.select_dtypes("category"), object))
