"""Numbers as the APA manual (7th edition) writes them."""

import math
from collections.abc import Sequence


def number(value: float, digits: int = 2) -> str:
    if not math.isfinite(value):
        return "undefined"
    return f"{round(value, digits) + 0.0:.{digits}f}".replace("-", "−")


def proportion(value: float, digits: int = 2) -> str:
    """With no leading zero, for a quantity that cannot exceed 1."""
    text = number(value, digits)
    return text.replace("0.", ".", 1) if abs(value) < 1 and "0." in text[:3] else text


def p_value(p: float) -> str:
    if p < 0.001:
        return "p < .001"
    return "p > .999" if p > 0.9995 else f"p = {proportion(p, 3)}"


def _df(df: float) -> str:
    return f"{df:.0f}" if math.isclose(df, round(df)) else f"{df:.2f}"


def t_test(t: float, df: float, p: float) -> str:
    if math.isnan(t):
        return "no test is possible, since the values are too few or all alike"
    return f"t({_df(df)}) = {number(t)}, {p_value(p)}"


def permutation_test(t: float, p: float) -> str:
    """With no degrees of freedom, since p does not come from the t distribution."""
    if math.isnan(p):
        return t_test(t, math.nan, p)
    found = f"permutation {p_value(p)}"
    return found if math.isnan(t) else f"t = {number(t)}, {found}"


def f_test(f: float, df1: float, df2: float, p: float) -> str:
    return f"F({_df(df1)}, {_df(df2)}) = {number(f)}, {p_value(p)}"


def chi_square(statistic: float, df: float, n: float, p: float) -> str:
    return f"χ²({_df(df)}, N = {n:,.0f}) = {number(statistic)}, {p_value(p)}"


def counted(n: float, noun: str) -> str:
    return f"{n:,.0f} {noun}{'' if n == 1 else 's'}"


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
