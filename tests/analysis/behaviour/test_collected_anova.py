"""ANOVAs of half-collected designs, and the tests that guard them."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from percat.analysis.behaviour.anova import collected_anova
from percat.analysis.statistics.sign_flips import sign_flip_test
from percat.analysis.statistics.welch import two_group_test


def scores(cells, parts=("x",)):
    rows = [(i, *cell, part) for i, cell in enumerate(cells.split()) for part in parts]
    table = pd.DataFrame(rows, columns=["participant", "a", "b", "part"])
    return table.assign(y=np.random.default_rng(0).random(len(table)))


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ("00", "at least two participants"),
        ("00 00", "Only one condition"),
        ("00 00 01 01 10 10", "a = 1, b = 1 has no one"),
        ("00 00 01 01 10 10 11", "a = 1, b = 1 has only one participant"),
    ],
)
def test_a_refusal_names_its_cause(cells, cause):
    assert cause in collected_anova("", scores(cells), "y", (), ["a", "b"]).obstacle


def test_missing_answers_are_named_as_the_cause():
    anova = collected_anova("", scores("00 00", "xy").iloc[1:], "y", ["part"], [])
    assert "answers in every cell" in anova.obstacle


@pytest.mark.parametrize(
    ("cells", "cause"),
    [("00 00 10 10", "only one level"), ("00 01 10 11", "has only one participant")],
)
def test_a_dropped_factor_has_its_own_cause(cells, cause):
    anova = collected_anova("", scores(cells, "xy"), "y", ["part"], ["a", "b"])
    assert list(anova.dropped_factors) == ["b"]
    assert cause in anova.dropped_factors["b"]


def test_welchs_test_is_scipys():
    small, large = [0.1, 0.5, 0.9], [0.8, 0.82, 0.85, 0.9, 0.91, 0.95, 0.97]
    expected = stats.ttest_ind(small, large, equal_var=False)
    name, test = two_group_test(small, large)
    assert name == "Welch"
    assert test == pytest.approx((expected.statistic, expected.df, expected.pvalue))
    table = scores("00 " * 3 + "10 " * 7).assign(y=small + large)
    row = collected_anova("", table, "y", (), ["a"]).effects.iloc[0]
    assert (row["test"], row["p_reported"]) == ("Welch", pytest.approx(expected.pvalue))


def test_sign_flips_give_scipys_exact_p():
    people = np.array([0, 0, 0, 1, 1, 0, 1, 2, 0, 3]) / 3
    exact = stats.permutation_test([people - 0.5], np.mean, permutation_type="samples").pvalue
    assert sign_flip_test(people, 0.5).p == pytest.approx(exact, abs=0.01)
