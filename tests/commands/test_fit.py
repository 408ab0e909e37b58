import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from harness import REFERENCE, percat_command
from people import STIMULI, bound_trials, counts, gcm
from scipy.optimize import minimize

import percat

DIMS = ["length", "tilt"]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("kruschke1993", "responses.csv --by participant --set r=1 --set bias=0.5"),
        ("kruschke1993", "responses.csv --set r=1 --set bias=0.5"),
        ("nosofsky1989", "responses.csv --by condition --set q=2"),
        ("seitz", "responses.csv --by participant --set bias=0.5"),
    ],
)
def test_no_fit_is_worse_than_catlearns(tmp_path, name, options):
    folder = REFERENCE / name
    fixed = "--stimuli", "stimuli.csv", "--model", "gcm", "--out", tmp_path
    done = percat_command("fit", *options.split(), *fixed, cwd=folder)
    assert done.returncode == 0, done.stderr
    theirs, ours = (
        pd.read_csv(folder / "peer_fits.csv", dtype={0: str}),
        pd.read_csv(tmp_path / "fits.csv"),
    )
    key, _, weight, *_ = theirs.columns
    theirs = (
        theirs.set_index(key)
        .loc[ours[key].astype(str) if key in ours else ["pooled"]]
        .reset_index()
    )
    gain = theirs["neg_log_likelihood"] - ours["neg_log_likelihood"]
    assert gain.min() > -0.01
    assert ours["converged"].all()
    interior = theirs["c"].between(0.02, 19) & theirs[weight].between(0.001, 0.999)
    assert interior.any()
    columns = theirs.columns.drop([key, "neg_log_likelihood"])
    np.testing.assert_allclose(
        ours.loc[interior, columns], theirs.loc[interior, columns], rtol=0.01, atol=0.005
    )


def test_gcm_matches_a_plain_scipy_fit():
    data = counts(np.tile(gcm(1.5, 0.7, 0.4), (5, 1)), 12)
    fits = percat.fit(data, "gcm", stimuli=STIMULI, by="participant")["fits"]
    for fit, (_, own) in zip(fits.to_dict("records"), data.groupby("participant"), strict=True):
        a, b = own["count"].to_numpy().reshape(-1, 2).T

        def loss(x, a=a, b=b):
            return -(a @ np.log(gcm(*x)) + b @ np.log(1 - gcm(*x)))

        best = minimize(loss, [1, 0.5, 0.5], bounds=[(0.01, 9), (0, 1), (0.01, 0.99)], tol=1e-12)
        assert fit["neg_log_likelihood"] == pytest.approx(best.fun, abs=1e-5)
        np.testing.assert_allclose([fit["c"], fit["w_x"], fit["bias_A"]], best.x, atol=2e-3)
        assert (fit["aic"], fit["bic"]) == pytest.approx(
            (2 * best.fun + 6, 2 * best.fun + 3 * np.log(192))
        )


def test_linear_bound_equals_probit_regression():
    trials = bound_trials(150, 300)
    fits = percat.fit(trials, "linear", dims=DIMS, by="participant")["fits"]
    for fit, (_, own) in zip(fits.to_dict("records"), trials.groupby("participant"), strict=True):
        probit = sm.GLM(
            own["response"] == "A",
            sm.add_constant(own[DIMS]),
            sm.families.Binomial(sm.families.links.Probit()),
        ).fit(tol=1e-12)
        names = ["intercept", "slope_length", "slope_tilt"]
        assert fit["neg_log_likelihood"] == pytest.approx(-probit.llf, abs=1e-6)
        assert (abs([fit[name] for name in names] - probit.params) < 2e-3 * probit.bse).all()
        np.testing.assert_allclose([fit[f"se_{name}"] for name in names], probit.bse, rtol=2e-3)
        assert fit["warnings"] == ""


def test_perfect_responders_are_flagged_and_nested_fits_are_in_order():
    trials = bound_trials(60, 80, seed=1)
    trials["response"] = trials["response"].mask(trials["participant"] == 7, trials["category"])
    trials["response"] = trials["response"].mask(trials["participant"] == 8, "A")
    models = ["guessing", "unidimensional", "conjunctive", "linear", "quadratic"]
    results = percat.fit(trials, models, dims=DIMS, by="participant")
    fits = results["fits"].set_index(["participant", "model"])
    loss = fits["neg_log_likelihood"].unstack()
    for smaller, larger in [(0, 1), (1, 2), (1, 3), (3, 4)]:
        assert (loss[models[larger]] <= loss[models[smaller]] + 1e-9).all()
    for who in ("7", "8"):
        assert "perfect responder" in fits.loc[(who, "linear"), "warnings"]
        assert np.isnan(fits.loc[(who, "linear"), "se_slope_tilt"])
    assert results["fits"].groupby("participant")["n_trials"].nunique().max() == 1
    np.testing.assert_allclose(fits["bic_weight"].groupby("participant").sum(), 1)


def test_a_bound_through_one_mixed_stimulus_has_no_finite_estimate_and_says_so():
    data = pd.DataFrame({"x": [1, 2, 2, 3], "response": list("AABB"), "count": [10, 4, 6, 10]})
    assert "not determined" in percat.fit(data, "linear", dims="x")["fits"].loc[0, "warnings"]


def test_a_conjunctive_rule_is_found_in_any_corner():
    trials = bound_trials(8, 400)
    for person, own in trials.groupby("participant"):
        noisy = own[DIMS] + np.random.default_rng(person).normal(0, [10, 0.02], (400, 2))
        inside = ((noisy["length"] > 390) == person % 2) & (
            (noisy["tilt"] > 0.81) == person // 2 % 2
        )
        trials.loc[own.index, "response"] = np.where(inside == person // 4, "A", "B")
    results = percat.fit(trials, "conjunctive,linear,quadratic", dims=DIMS, by="participant")
    fits = results["fits"].query("model == 'conjunctive'")
    assert fits["corner"].tolist() == list("BBBBAAAA")
    np.testing.assert_allclose(fits[["bound_1", "bound_2"]], [[390, 0.81]] * 8, rtol=0.02)
    assert set(results["best_models"]["model"]) == {"conjunctive"}


def test_a_parameter_that_varies_by_condition_is_tested_against_sharing_it():
    data = counts(np.array([gcm(1, 0.7), gcm(2.5, 0.7)]), 500).rename(
        columns={"participant": "pace"}
    )
    data["pace"] = data["pace"].map({1: "fast", 2: "slow"})
    results = percat.fit(data, "gcm", stimuli=STIMULI, vary={"c": "pace"}, set={"bias": 0.5})
    fit = results["fits"].iloc[0]
    np.testing.assert_allclose(fit[["c@fast", "c@slow", "w_x"]].tolist(), [1, 2.5, 0.7], rtol=0.08)
    shared_fit = percat.fit(data, "gcm", stimuli=STIMULI, set={"bias": 0.5})["fits"].iloc[0]
    test = results["likelihood_ratio_tests"].iloc[0]
    assert (fit["n_parameters"], test["df"]) == (3, 1)
    assert test["chi_square"] == pytest.approx(
        2 * (shared_fit["neg_log_likelihood"] - fit["neg_log_likelihood"])
    )
    held = percat.fit(data, "gcm", stimuli=STIMULI, vary={"c": "pace"}, set={"c@fast": 1.2})["fits"]
    assert held.loc[0, "c@fast"] == 1.2


def test_a_condition_that_someone_never_met_costs_them_no_parameter():
    data = counts(np.tile(gcm(1.5, 0.7), (2, 1)), 30)
    data["group"] = data["participant"].map({1: "young", 2: "old"})
    fits = percat.fit(data, "gcm", stimuli=STIMULI, by="participant", vary={"c": "group"})["fits"]
    assert fits["n_parameters"].tolist() == [3, 3]
    assert fits["c@old"].isna().tolist() == [True, False]


def test_lapse_and_response_scaling_are_recovered():
    data = counts(gcm(1.5, 0.6, gamma=3, lapse=0.12)[None], 20_000)
    fit = percat.fit(data, "gcm", stimuli=STIMULI, lapse=True, set={"gamma": "free"})["fits"].iloc[
        0
    ]
    for name, value in {"lapse": 0.12, "gamma": 3, "c": 1.5}.items():
        assert abs(fit[name] - value) < 3 * fit[f"se_{name}"] < value / 2


def test_the_units_of_the_coordinates_do_not_change_the_fit():
    data, models = (
        counts(np.tile(gcm(1.5, 0.6), (6, 1)), 10),
        "gcm,prototype,linear,quadratic,conjunctive",
    )
    rescaled = STIMULI.assign(x=1000 + 200 * STIMULI["x"], y=STIMULI["y"] / 10)
    first, second = (
        percat.fit(data, models, stimuli=s, by="participant")["fits"] for s in (STIMULI, rescaled)
    )
    np.testing.assert_allclose(first["neg_log_likelihood"], second["neg_log_likelihood"], atol=1e-3)


def test_a_model_of_ones_own_needs_only_its_probabilities():
    @percat.model(c=(0.05, 20), w=(0, 1), bias=(0.01, 0.99))
    def mine(stimuli, exemplars, categories, c, w, bias):
        similarity = np.exp(-c * np.sqrt((stimuli[:, None] - exemplars) ** 2 @ [w, 1 - w]))
        evidence = similarity @ np.eye(2)[categories] * [bias, 1 - bias]
        return evidence / evidence.sum(axis=1, keepdims=True)

    data = counts(np.tile(gcm(1.5, 0.7, 0.4), (3, 1)), 20)
    fits = percat.fit(data, [mine, "gcm"], stimuli=STIMULI, by="participant")["fits"]
    own, built_in = (fits[fits["model"] == name] for name in ("mine", "gcm"))
    np.testing.assert_allclose(
        own[["aic", "c", "se_c", "w"]], built_in[["aic", "c", "se_c", "w_x"]], rtol=2e-3
    )

    wrong = percat.model(c=(1, 2))(lambda stimuli, exemplars, categories, c: np.ones((16, 2)))
    with pytest.raises(percat.PercatError, match="each row summing to 1"):
        percat.fit(data, wrong, stimuli=STIMULI)


def test_predictions_give_the_reported_likelihood_and_results_survive_json(tmp_path):
    trials = bound_trials(5, 60).drop(index=range(10))
    results = percat.fit(
        trials, "gcm,unidimensional", dims=DIMS, by="participant", predictions=True, out=tmp_path
    )
    table = results["predictions"]
    table["loss"] = -np.log(np.where(table["n_A"], table["p_A"], table["p_B"]))
    totals = table.groupby(["participant", "model"])["loss"].sum()
    np.testing.assert_allclose(totals, results["fits"]["neg_log_likelihood"], rtol=1e-9)
    results.to_json(tmp_path / "results.json")
    again = percat.Results.from_json(tmp_path / "results.json")
    pd.testing.assert_frame_equal(
        again["fits"], results["fits"], check_dtype=False, check_exact=True
    )
    assert "unidimensional" in repr(again)
    assert "<table" in again._repr_html_()


def test_users_text_stays_text_in_reports_and_spreadsheets(tmp_path):
    data = counts(np.tile(gcm(1.5, 0.7), (3, 1)), 9)
    data["participant"] = data["participant"].map(
        {1: "=1+1", 2: "<script>x</script>", 3: "$\\frac$"}
    )
    results = percat.fit(data, "gcm,guessing", stimuli=STIMULI, by="participant", out=tmp_path)
    assert "<script>" not in results.report.read_text(encoding="utf-8")
    assert "\n'=1+1," in (tmp_path / "fits.csv").read_text(encoding="utf-8")


def test_more_starts_never_fit_worse():
    # With two trials a stimulus and free exponents, many people have several optima.
    table = counts(gcm(1.5, 0.7)[None].repeat(100, axis=0), 2)
    options = {"stimuli": STIMULI, "by": "participant", "set": {"r": "free", "q": "free"}}
    losses = [
        percat.fit(table, "gcm", starts=n, **options)["fits"]["neg_log_likelihood"]
        for n in (2, 4, 7, 12)
    ]
    assert np.diff(losses, axis=0).max() < 1e-6
    assert (losses[0] - losses[-1]).max() > 0.05
