"""How the data happen to be written down changes no fit."""

from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pytest

import percat
from percat.analysis.models import MODELS

SCORES = ["neg_log_likelihood", "aic", "bic", "n_parameters"]
# One sigma serves all dimensions, so these cannot absorb the units of just one.
ONE_SIGMA = ["mixture", "normal-grt"]
DIMS = ["x", "y"]


@cache
def simulated(design):
    """Two people, who meet 9 stimuli of a grid 6 times each, or 60 that all differ."""
    rng, people = np.random.default_rng(4), []
    for name in ("P1", "P2"):
        if design == "grid":
            x, y = np.array(list(product([1.0, 2.0, 3.0], repeat=2)) * 6).T
            is_first = np.tile(np.array([1, 1, 1, 1, 0, 0, 1, 0, 0], bool), 6)
        else:
            x, y = rng.normal(2, 1, (2, 60))
            is_first = x + y + rng.normal(0, 0.7, 60) < 4
        says_first = rng.random(len(x)) < 1 / (1 + np.exp(1.1 * x + 0.7 * y - 3.7))
        labels = {"category": np.where(is_first, "A", "B")}
        labels["response"] = np.where(says_first, "A", "B")
        people.append(pd.DataFrame({"participant": name, "x": x, "y": y, **labels}))
    return pd.concat(people, ignore_index=True)


def fitted(trials, dims=DIMS, models=tuple(MODELS), **options):
    fits = percat.fit(trials, list(models), dims=dims, by="participant", **options)["fits"]
    return fits.set_index(["participant", "model"])


@cache
def plain(design):
    return fitted(simulated(design))


def assert_same(fits, expected, columns=SCORES):
    pd.testing.assert_frame_equal(fits[columns], expected[columns], rtol=0, atol=2e-3)

    def ranking(table):
        return table["bic"].groupby("participant").rank().tolist()

    assert ranking(fits) == ranking(expected)


every_design = pytest.mark.parametrize("design", ["grid", "all different"])


@every_design
@pytest.mark.parametrize("factor", [1e-3, 1e4])
def test_units(design, factor):
    trials = simulated(design)
    assert_same(fitted(trials.assign(x=trials.x * factor, y=trials.y * factor)), plain(design))


@every_design
@pytest.mark.parametrize("factors", [(1e4, 1), (1, 1e-3), (1e-3, 1e4)])
def test_the_units_of_each_dimension(design, factors):
    trials = simulated(design).copy()
    trials[DIMS] *= np.array(factors)
    models = [name for name in MODELS if name not in ONE_SIGMA]
    assert_same(fitted(trials, models=models), plain(design).drop(ONE_SIGMA, level="model"))


@every_design
def test_the_order_of_dimensions(design):
    assert_same(fitted(simulated(design), ["y", "x"]), plain(design))


@every_design
def test_the_names_of_categories(design):
    assert_same(fitted(simulated(design).replace({"A": "zebra", "B": "ant"})), plain(design))


@every_design
@pytest.mark.parametrize("values", [{"P1": 0.1, "P2": 0.1}, {"P1": 0.1, "P2": 700}])
def test_a_dimension_that_is_constant_for_all_or_for_each_person(design, values):
    trials = simulated(design)
    fits = fitted(trials.assign(z=trials["participant"].map(values)), ["z", *DIMS])
    assert_same(fits, plain(design))
    estimates = ["c", "w_x", "sigma", "noise", "slope_x", "bound"]
    pd.testing.assert_frame_equal(fits[estimates], plain(design)[estimates], rtol=0.01, atol=1e-3)
    assert fits[["w_z", "slope_z", "curve_z_x"]].isna().all(axis=None)


def test_equal_weights_are_shared_among_the_dimensions_that_vary():
    trials, options = simulated("grid"), {"models": ["gcm"], "set": {"w": "equal"}}
    with_constant = fitted(trials.assign(z=5), [*DIMS, "z"], **options)
    assert_same(with_constant, fitted(trials, **options), [*SCORES, "c", "w_x"])


def test_a_tiny_weight_is_written_with_its_digits_and_its_error(tmp_path):
    trials = simulated("grid")
    percat.fit(trials.assign(x=trials.x * 1e7), "gcm", dims=DIMS, out=tmp_path)
    (_, rescaled), *_ = pd.read_csv(tmp_path / "fits.csv").iterrows()
    usual = percat.fit(trials, "gcm", dims=DIMS)["fits"].iloc[0]
    assert rescaled.w_x * 1e14 == pytest.approx(usual.w_x / usual.w_y, rel=1e-3)
    assert rescaled.se_w_x * 1e14 == pytest.approx(usual.se_w_x / usual.w_y**2, rel=1e-3)


def test_far_stimuli_do_not_cap_sensitivity():
    trials = pd.DataFrame(
        {
            "size": np.repeat([0, 1, 2, 3, 5000, -9000], 4),
            "category": np.repeat(["A", "A", "B", "B", "", ""], 4),
            "response": list("AAAA" + "AAAB" + "BBBA" + "BBBB" + "BBBA" + "AAAA"),
        }
    )
    fit = percat.fit(trials, "gcm", dims="size", set={"bias": "equal"})["fits"].iloc[0]
    # From SciPy's minimizer, on the equations written out.
    assert (fit.c, fit.neg_log_likelihood) == pytest.approx((1.2865, 8.2739), abs=2e-4)


@pytest.mark.parametrize(
    ("model", "options", "n_variants"),
    [("unidimensional", {}, 3), ("unidimensional", {"dimension": "x"}, 1), ("conjunctive", {}, 6)],
)
def test_a_rule_pays_for_the_choices_that_it_has(model, options, n_variants):
    trials = simulated("grid").assign(z=np.arange(108) % 5, constant=1)
    fits = fitted(trials, [*DIMS, "z", "constant"], [model], set=options)
    deviance = 2 * fits["neg_log_likelihood"] + 2 * np.log(n_variants)
    np.testing.assert_allclose(fits["aic"], deviance + 2 * fits["n_parameters"])
    np.testing.assert_allclose(fits["bic"], deviance + np.log(54) * fits["n_parameters"])


def test_a_square_is_not_charged_where_a_person_met_two_values():
    rng = np.random.default_rng(0)
    people = {"P1": ([2, 5], [1, 2, 4]), "P2": ([2, 3, 5], [1, 2, 4]), "P3": ([3, 5], [1, 4])}
    trials = pd.DataFrame(
        [
            (name, x, y, rng.choice(["A", "B"]))
            for name, (xs, ys) in people.items()
            for x in xs * 20
            for y in ys
        ],
        columns=["participant", "x", "y", "response"],
    )
    fits = percat.fit(trials, "quadratic", dims=["x", "y"], by="participant")["fits"]
    assert fits["n_parameters"].tolist() == [5, 6, 4]
    assert fits["curve_x_x"].isna().tolist() == [True, False, True]
    assert fits["warnings"].tolist() == [""] * 3
    # Four parameters for four stimuli reproduce every proportion.
    answers = trials[trials["participant"] == "P3"]
    p = answers.groupby(["x", "y", "response"])["response"].transform("size") / 20
    assert fits["neg_log_likelihood"][2] == pytest.approx(-np.log(p).sum())
