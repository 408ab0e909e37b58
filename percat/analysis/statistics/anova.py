"""Analysis of variance with any number of between- and within-subject factors."""

import math
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.linalg import helmert
from scipy.special import fdtrc

from percat.analysis.arrays import Array, Index
from percat.errors import PercatError, listed, suggest

MAX_CELLS = 4096


def mixed_anova(
    data: pd.DataFrame,
    *,
    dv: str,
    subject: str,
    within: Sequence[str] = (),
    between: Sequence[str] = (),
    huynh_feldt: str = "lecoutre",
) -> pd.DataFrame:
    """A full factorial ANOVA, with Type III sums of squares.

    Parameters
    ----------
    data
        A long table. Several rows for one subject and cell are averaged. A missing value or cell
        is an error, so that no one is dropped unnoticed.
    huynh_feldt
        "lecoutre" for Lecoutre's (1991) correction, as in R. "1976" for Huynh and Feldt's own
        formula. They differ only when there are several groups.

    Returns
    -------
    DataFrame
        `effect`, `df1`, `df2`, `ss`, `ss_error`, `F`, `p`, `partial_eta_squared`,
        `generalized_eta_squared`, `gg_eps`, `p_gg`, `hf_eps` and `p_hf`. The last four are blank
        where sphericity cannot fail. `hf_eps` may exceed 1, and counts as 1 in `p_hf`.

    Examples
    --------
    >>> scores = pd.DataFrame({"id": [1, 2, 3] * 2, "day": list("aaabbb"), "y": [1, 2, 3, 2, 4, 6]})
    >>> mixed_anova(scores, dv="y", subject="id", within=["day"])[["effect", "df2", "F"]].round(3)
      effect  df2     F
    0    day    2  12.0
    """
    within, between = (
        [names] if isinstance(names, str) else list(names) for names in (within, between)
    )
    if huynh_feldt not in ("lecoutre", "1976"):
        raise PercatError(f'huynh_feldt is {huynh_feldt!r}. Use "lecoutre" or "1976".')
    scores, group, between_sizes, within_sizes = arranged_scores(data, dv, subject, within, between)
    sizes = np.bincount(group)
    means = np.eye(len(sizes))[group].T @ scores / sizes[:, None]
    residuals, df_error = scores - means[group], len(group) - len(sizes)
    # Sums of squares this far below the data's own are rounding error.
    floor = 1e-20 * float((scores**2).sum())
    hypotheses = [
        (names, contrast, np.linalg.inv(contrast / sizes @ contrast.T))
        for names, contrast in effect_contrasts(between, between_sizes)
    ]
    rows, all_error = [], 0.0
    for within_names, transform in effect_contrasts(within, within_sizes):
        k, contrasted = len(transform), residuals @ transform.T
        spread = contrasted.T @ contrasted
        ss_error = float(np.trace(spread))
        all_error += ss_error
        gg = hf = math.nan
        if k > 1 and ss_error > floor:
            gg = ss_error**2 / (k * float((spread**2).sum()))
            n = df_error + 1 if huynh_feldt == "lecoutre" else len(group)
            # With one error df the formula is 0/0.
            hf = (n * k * gg - 2) / (k * max(df_error - k * gg, 1e-12)) if df_error > 1 else gg
        transformed = means @ transform.T
        for between_names, contrast, precision in hypotheses:
            if names := [*between_names, *within_names]:
                estimate = contrast @ transformed
                ss = float((estimate * (precision @ estimate)).sum())
                error = ss_error if ss_error > floor else math.nan
                rows.append((":".join(names), len(contrast) * k, df_error * k, ss, error, gg, hf))
    effect, df1, df2, ss_all, errors, gg_all, hf_all = map(np.array, zip(*rows, strict=True))
    f, capped = ss_all / df1 / (errors / df2), np.minimum(hf_all, 1)
    return pd.DataFrame(
        {
            "effect": effect,
            "df1": df1,
            "df2": df2,
            "ss": ss_all,
            "ss_error": np.nan_to_num(errors),
            "F": f,
            "p": fdtrc(df1, df2, f),
            "partial_eta_squared": ss_all / (ss_all + errors),
            "generalized_eta_squared": ss_all / (ss_all + (all_error or math.nan)),
            "gg_eps": gg_all,
            "p_gg": fdtrc(df1 * gg_all, df2 * gg_all, f),
            "hf_eps": hf_all,
            "p_hf": fdtrc(df1 * capped, df2 * capped, f),
        }
    )


def effect_contrasts(
    factors: Sequence[str], sizes: Sequence[int]
) -> Iterator[tuple[list[str], Array]]:
    """Each subset of the factors, with orthonormal contrasts over all their cells."""
    parts = [(np.full((1, n), n**-0.5), helmert(n)) for n in sizes]
    for order in range(len(factors) + 1):
        for chosen in combinations(range(len(factors)), order):
            blocks = [part[i in chosen] for i, part in enumerate(parts)]
            yield [factors[i] for i in chosen], reduce(_kronecker, blocks, np.ones((1, 1)))


def _kronecker(a: Array, b: Array) -> Array:
    return (a[:, None, :, None] * b[None, :, None]).reshape(len(a) * len(b), -1)


def _crossed(data: pd.DataFrame, factors: Sequence[str]) -> tuple[Index, list[list[object]]]:
    cell, levels = np.zeros(len(data), dtype=np.intp), []
    for factor in factors:
        codes, names = data[factor].factorize()
        if len(names) < 2:
            raise PercatError(
                f"{factor} has only one level, so it has no effect to test. Leave it out."
            )
        cell = cell * len(names) + codes
        levels.append(list(names))
    if math.prod(map(len, levels)) > MAX_CELLS:
        raise PercatError(
            f"{listed(factors)} make more than {MAX_CELLS} cells. Are they all factors?"
        )
    return cell, levels


def _name(
    cell: int | np.integer, factors: Sequence[str], levels: Sequence[Sequence[object]]
) -> str:
    places = np.unravel_index(cell, [len(names) for names in levels])
    return ", ".join(
        f"{factor} = {names[int(place)]}"
        for factor, names, place in zip(factors, levels, places, strict=True)
    )


def arranged_scores(
    data: pd.DataFrame, dv: str, subject: str, within: list[str], between: list[str]
) -> tuple[Array, Index, list[int], list[int]]:
    """Scores as (subjects, within cells), each subject's group, and the factors' sizes."""
    columns = [dv, subject, *within, *between]
    if not (within or between) or len(set(columns)) < len(columns):
        raise PercatError("Give at least one factor, and use each column once.")
    for name in columns:
        if name not in data:
            raise PercatError(f"There is no column {name}. {suggest(name, map(str, data.columns))}")
        if (blank := data[name].isna().to_numpy()).any():
            raise PercatError(
                f"{name} is missing in row {data.index[int(blank.argmax())]}. Fill or drop it."
            )
    if (
        data[dv].dtype.kind not in "biuf"
        or not np.isfinite(values := data[dv].to_numpy(float)).all()
    ):
        raise PercatError(f"{dv} must hold finite numbers. Convert it with pandas.to_numeric.")
    person, people = data[subject].factorize()
    (cell, within_levels), (groups, between_levels) = (
        _crossed(data, within),
        _crossed(data, between),
    )
    group = np.zeros(len(people), dtype=np.intp)
    group[person] = groups
    if (moved := group[person] != groups).any():
        raise PercatError(
            f"{subject} {people[int(person[moved.argmax()])]} is in two groups of "
            f"{listed(between)}. Give each subject an ID of their own, or make that factor a "
            "within factor."
        )
    n_cells, n_groups = (math.prod(map(len, levels)) for levels in (within_levels, between_levels))
    counts = np.bincount(person * n_cells + cell, minlength=len(people) * n_cells)
    if not counts.all():
        who, which = divmod(int(counts.argmin()), n_cells)
        raise PercatError(
            f"{subject} {people[who]} has no row for {_name(which, within, within_levels)}. Add "
            "it, or leave that subject out."
        )
    if not (sizes := np.bincount(group, minlength=n_groups)).all():
        empty = _name(sizes.argmin(), between, between_levels)
        raise PercatError(f"No one is in the group {empty}. Collect more, or leave a factor out.")
    if len(people) == n_groups:
        raise PercatError("There is one subject in each group, so error cannot be estimated.")
    scores = (np.bincount(person * n_cells + cell, values) / counts).reshape(-1, n_cells)
    return (
        scores,
        group,
        [len(names) for names in between_levels],
        [len(names) for names in within_levels],
    )
