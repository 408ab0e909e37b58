import numpy as np
import pandas as pd
import pytest
from people import STIMULI, bound_trials, counts, gcm
from scipy.optimize import brentq
from scipy.stats import chi2

import percat


def coverage(fits, truth):
    shares = {
        name: ((fits[f"lower_{name}"] <= v) & (v <= fits[f"upper_{name}"])).mean()
        for name, v in truth.items()
    }
    print("coverage:", {name: f"{share:.3f}" for name, share in shares.items()})
    return shares


def test_profile_interval_of_a_proportion_is_the_likelihood_ratio_one():
    data = pd.DataFrame({"response": ["A", "B"], "count": [3, 17]})
    fit = percat.fit(data, "guessing", intervals="profile", level=0.9)["fits"].iloc[0]

    def excess(p):
        return 2 * (3 * np.log(0.15 / p) + 17 * np.log(0.85 / (1 - p))) - chi2.ppf(0.9, 1)

    expected = brentq(excess, 1e-6, 0.15), brentq(excess, 0.15, 0.99)
    assert (fit["lower_bias_A"], fit["upper_bias_A"]) == pytest.approx(expected, abs=2e-4)
    assert fit["se_bias_A"] == pytest.approx(np.sqrt(0.15 * 0.85 / 20), rel=1e-3)


def test_a_perfect_responders_slope_has_no_upper_limit():
    data = pd.DataFrame({"x": [1, 2, 3, 4], "response": list("BBAA"), "count": 10})
    fit = percat.fit(data, "linear", dims="x", intervals="profile")["fits"].iloc[0]
    assert 0 < fit["lower_slope_x"] < fit["upper_slope_x"] == np.inf


@pytest.mark.parametrize(("method", "n_people"), [("profile", 1000), ("bootstrap", 400)])
@pytest.mark.parametrize("w", [0.7, 1.0], ids=["interior", "at a bound"])
def test_intervals_for_individuals_cover_the_truth(method, n_people, w):
    data = counts(np.tile(gcm(1.5, w, 0.4), (n_people, 1)), 30, seed=2)
    options = {"intervals": method, "replicates": 400, "workers": 1}
    fits = percat.fit(data, "gcm", stimuli=STIMULI, by="participant", **options)["fits"]
    for name, share in coverage(fits, {"c": 1.5, "w_x": w, "bias_A": 0.4}).items():
        assert 0.92 <= share <= (1 if w == 1 else 0.98), name


def test_bootstrap_of_pooled_data_resamples_people_who_differ():
    n_studies, n_people = 400, 16
    rng = np.random.default_rng(3)
    first = rng.binomial(100, rng.beta(6, 4, n_studies * n_people))
    data = pd.DataFrame(
        {"study": np.arange(len(first)) // n_people, "participant": range(len(first))}
    )
    data = pd.concat(
        [data.assign(response="A", count=first), data.assign(response="B", count=100 - first)]
    )
    fits = percat.fit(
        data, "guessing", by="study", intervals="bootstrap", replicates=400, workers=1
    )["fits"]
    assert 0.92 <= coverage(fits, {"bias_A": 0.6})["bias_A"] <= 0.98
    assert (abs(fits["bias_A"] - 0.6) < 1.96 * fits["se_bias_A"]).mean() < 0.7, (
        "as the report warns"
    )


def test_cross_validation_charges_for_flexibility():
    trials = bound_trials(30, 120).query("participant < 24")
    models = "guessing,linear,quadratic"
    fits = percat.fit(trials, models, dims="length,tilt", by="participant", folds=10)["fits"]
    totals = fits.groupby("model")[
        ["neg_log_likelihood", "cv_neg_log_likelihood", "n_parameters"]
    ].sum()
    assert totals["neg_log_likelihood"].idxmin() == "quadratic"
    assert totals["cv_neg_log_likelihood"].idxmin() == "linear"
    # Akaike's result: the optimism of a fit is about its number of parameters.
    optimism = (totals["cv_neg_log_likelihood"] - totals["neg_log_likelihood"]) / totals[
        "n_parameters"
    ]
    assert optimism.between(0.7, 1.6).all()
