"""Which category each row of a table told its person, if any."""

from collections.abc import Sequence

import numpy as np

from percat.analysis.data.request import Request, rows_passing
from percat.analysis.data.responses import names_in
from percat.errors import PercatError
from percat.tables import Labels, Table, match_key

_VERDICTS = {"0", "1", "-1", "true", "false", "yes", "no", "right", "wrong", "correct", "incorrect"}


def told_categories(table: Table, responses: Labels, request: Request, *, ours: bool) -> Labels:
    """From `feedback`, else from `category` in the rows of --taught, else from every `category`.

    In percat's own columns (`ours`), only training makes exemplars.
    """
    if not request.taught and _feedback_names_categories(table, responses, request, ours=ours):
        told = table.labels("feedback")
    elif "category" in table:
        told = table.labels("category")
    elif request.taught:
        raise PercatError(
            f"{table.source}: --taught marks the rows whose category was told, and there is no "
            "column category. To name its column: --column category=HEADER"
        )
    else:
        return Labels([""], np.zeros(len(table), np.intp))
    if request.taught:
        teaches = rows_passing(table, request.taught)
    elif ours:
        teaches = table.matches("phase", ["training"])
    else:
        return told
    return Labels([*told.names, ""], np.where(teaches, told.codes, len(told.names)))


def _feedback_names_categories(
    table: Table, responses: Labels, request: Request, *, ours: bool
) -> bool:
    if "feedback" not in table or request.columns.get("feedback"):
        return "feedback" in table
    if ours:
        return "category" not in request.columns
    feedback = table.labels("feedback")
    given = _keys(feedback.names)
    right = table.labels("category") if "category" in table else None
    categories = request.categories or (right.names if right else responses.names)
    if not given or not given <= _keys(categories):
        return False
    if given <= _VERDICTS and not (right and _agree(feedback, right)):
        raise PercatError(
            f"{table.source}: column feedback could hold the category that people were told, or "
            "whether they were right. For the category, add --column feedback=feedback. If not, "
            "add --column feedback= with nothing after it."
        )
    return True


def _keys(names: Sequence[str]) -> set[str]:
    return {match_key(name) for name in names if name}


def _agree(feedback: Labels, right: Labels) -> bool:
    """Whether feedback, wherever there is any, is the right category."""
    return all(
        _keys(names_in(right, feedback.codes == code)) == {match_key(name)}
        for code, name in enumerate(feedback.names)
        if name
    )
