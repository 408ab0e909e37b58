"""Cross-validation ranks the true model first, and nothing held out helps to predict itself."""

import numpy as np
import pandas as pd
import pytest
from people import STIMULI, bound_trials, counts
from scipy.stats import norm

import percat

CV = "cv_neg_log_likelihood"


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


def responding(p_of, n_people=8, n_trials=100):
    rng = np.random.default_rng(1)
    x, y = rng.normal(size=(2, n_people * n_trials))
    p = p_of(x, y)
    trials = pd.DataFrame({"participant": np.repeat(range(n_people), n_trials), "x": x, "y": y})
    return trials.assign(
        category=np.where(p > 0.5, "A", "B"), response=np.where(rng.random(len(p)) < p, "A", "B")
    )


def held_out(data, models, by="participant", **options):
    """A row for each group, and a column for each model."""
    fits = percat.fit(data, models, by=by, folds=5, **options)["fits"]
    return fits.pivot_table(CV, by, "model")


@pytest.mark.parametrize(
    ("truth", "p_of"),
    [
        ("unidimensional", lambda x, y: norm.cdf(15 * x)),
        ("linear", lambda x, y: norm.cdf(10 * (x - y))),
        ("quadratic", lambda x, y: norm.cdf(10 * (1.4 - x**2 - y**2))),
        ("conjunctive", lambda x, y: norm.cdf(15 * (x + 0.5)) * norm.cdf(15 * (y + 0.5))),
    ],
)
def test_a_true_sharp_bound_ranks_first(truth, p_of):
    models = "guessing,unidimensional,linear,quadratic,conjunctive"
    scores = held_out(responding(p_of), models, dims="x,y")
    assert scores.sum().idxmin() == truth
    assert (scores[truth] < scores["guessing"]).all()


@pytest.mark.parametrize("model", ["gcm", "normal-grt"])
def test_one_slip_does_not_sink_a_model_that_predicts_the_rest(model):
    stimuli = STIMULI.assign(category=np.where(STIMULI["x"] < 2, "A", "B"))
    data = counts(np.array([stimuli["category"] == "A"], dtype=float), 10)
    data.loc[data["stimulus"] == "s0", "count"] = [9, 1]
    scores = held_out(data, [model, "guessing"], stimuli=stimuli)
    assert (scores[model] < scores["guessing"] / 2).all()


def test_the_only_response_of_its_kind_costs_what_the_rule_of_succession_says():
    data = pd.DataFrame({"participant": range(20), "response": ["A"] * 19 + ["B"]})
    fit = percat.fit(data, "guessing", folds=20)["fits"].iloc[0]
    assert fit[CV] == pytest.approx(-np.log(1 / 21) - 19 * np.log(19 / 21), abs=1e-3)


def test_pooled_people_are_held_out_whole():
    """Each has a habit, which only their own trials could give away."""
    rng = np.random.default_rng(2)
    person = np.repeat(range(4), 100)
    data = pd.DataFrame({"participant": person})
    data["response"] = np.where(rng.random(400) < np.array([0.9, 0.1, 0.1, 0.9])[person], "A", "B")
    fit = percat.fit(data, "guessing", folds=4)["fits"].iloc[0]
    first = (data["response"] == "A").groupby(person).sum()
    p = (first.sum() - first + 1) / 302
    assert fit[CV] == pytest.approx(-(first @ np.log(p) + (100 - first) @ np.log(1 - p)), abs=0.01)


def test_a_person_who_is_alone_in_a_condition_is_split_by_trial():
    data = pd.DataFrame(
        {"participant": [1, 1, 2, 2], "response": list("ABAB"), "count": [90, 10, 10, 90]}
    )
    data["pace"] = ["fast", "fast", "slow", "slow"]
    fit = percat.fit(data, "guessing", vary={"bias": "pace"}, folds=10)["fits"].iloc[0]
    assert 0 < fit[CV] - fit["neg_log_likelihood"] < 6


def test_a_held_out_trials_own_feedback_tells_nothing():
    """Categories are tossed at random, so only the trial's own feedback could foretell them."""
    trials = responding(lambda x, y: np.full(len(x), 0.5), n_people=3, n_trials=60)
    scores = held_out(trials.assign(category=trials["response"]), "gcm,guessing", dims="x,y")
    assert scores["gcm"].sum() > 0.9 * scores["guessing"].sum()
