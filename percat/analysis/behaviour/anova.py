"""An analysis of variance on whatever part of a design has been collected."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from percat.analysis.statistics.anova import mixed_anova
from percat.errors import PercatError

LEVEL = 0.05


@dataclass(frozen=True)
class Anova:
    """`effects` is empty if there is an `obstacle`. `of_interest` picks its rows to write out."""

    name: str
    effects: pd.DataFrame
    of_interest: pd.DataFrame
    obstacle: str = ""
    n_incomplete_people: int = 0
    dropped_factors: Sequence[str] = ()
    n_other_effects: int = 0
    n_other_significant: int = 0


def collected_anova(
    name: str, scores: pd.DataFrame, dv: str, within: Sequence[str], between: Sequence[str]
) -> Anova:
    """The effects of interest are the main effects, and those that involve every within factor."""
    n_cells = scores.groupby(list(within)).ngroups if within else 1
    whole = scores.groupby("participant")["participant"].transform("size") == n_cells
    n_incomplete = scores.loc[~whole, "participant"].nunique()
    scores, people = scores[whole], scores[whole].drop_duplicates("participant")
    used = [factor for factor in between if people[factor].nunique() > 1]
    if within and used:
        n_groups = math.prod(people[factor].nunique() for factor in used)
        if people.groupby(used).ngroups < n_groups or len(people) <= n_groups:
            used = []
    try:
        if not (within or used):
            raise PercatError("Only one condition has participants.")
        if len(people) < 2:
            raise PercatError("It needs at least two participants.")
        effects = mixed_anova(scores, dv=dv, subject="participant", within=within, between=used)
    except PercatError as error:
        return Anova(name, pd.DataFrame(), pd.DataFrame(), obstacle=str(error))
    effects.insert(0, "analysis", name)
    factors = effects["effect"].str.split(":").map(set)
    of_interest = effects[(factors.map(len) == 1) | factors.map(set(within or used).issuperset)]
    others = effects.drop(of_interest.index)
    return Anova(
        name,
        effects,
        of_interest,
        n_incomplete_people=n_incomplete,
        dropped_factors=[factor for factor in between if factor not in used],
        n_other_effects=len(others),
        n_other_significant=int((others["p_hf"].fillna(others["p"]) < LEVEL).sum()),
    )
