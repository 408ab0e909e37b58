import numpy as np
import pandas as pd
import pytest
from people import STIMULI, counts, gcm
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


def biased_guessers(n_studies, n_people):
    """Each has a bias of their own, and the mean of the population is 0.6."""
    rng = np.random.default_rng(3)
    first = rng.binomial(100, rng.beta(6, 4, n_studies * n_people))
    data = pd.DataFrame(
        {"study": np.arange(len(first)) // n_people, "participant": range(len(first))}
    )
    return pd.concat(
        [data.assign(response="A", count=first), data.assign(response="B", count=100 - first)]
    )


@pytest.mark.parametrize(
    ("method", "n_people"), [("bootstrap", 16), ("bootstrap", 3), ("profile", 16), ("profile", 3)]
)
def test_intervals_for_pooled_people_who_differ_cover_the_truth(method, n_people):
    options = {"intervals": method, "replicates": 400 if n_people > 3 else 50, "workers": 1}
    fits = percat.fit(biased_guessers(400, n_people), "guessing", by="study", **options)["fits"]
    assert 0.92 <= coverage(fits, {"bias_A": 0.6})["bias_A"] <= 0.98


def test_the_standard_error_of_a_pooled_proportion_is_that_of_a_mean_over_people():
    data = biased_guessers(1, 12)
    shares = data.query("response == 'A'")["count"] / 100
    fit = percat.fit(data, "guessing")["fits"].iloc[0]
    assert fit["se_bias_A"] == pytest.approx(shares.sem(), rel=1e-3)


def test_pooled_standard_errors_match_the_scatter_of_estimates_between_studies():
    n_studies, n_people, rng = 300, 20, np.random.default_rng(4)
    people = [gcm(rng.lognormal(0.4, 0.5), rng.beta(5, 3)) for _ in range(n_studies * n_people)]
    data = counts(np.array(people), 30)
    data["study"] = (data["participant"] - 1) // n_people
    fits = percat.fit(data, "gcm", stimuli=STIMULI, by="study", intervals="profile")["fits"]
    for name in ("c", "w_x"):
        assert fits[f"se_{name}"].mean() == pytest.approx(fits[name].std(), rel=0.12)
        assert 0.92 <= coverage(fits, {name: fits[name].mean()})[name] <= 0.98
