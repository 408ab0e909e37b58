"""Against Nosofsky (1991) as printed, and an independent refit of the printed data."""

import numpy as np
import pandas as pd
import pytest
from harness import REFERENCE, percat_command

from percat.analysis.fitting import predict
from percat.analysis.papers.nosofsky1991.reproduction import (
    printed,
    printed_experiments,
    printed_observer,
)
from percat.analysis.papers.nosofsky1991.samples import TASKS

# The best total -ln L of fits 1 to 18, found by a separate implementation.
REFERENCE_OPTIMA = [278.44, 341.81, 361.75, 201.44, 249.23, 249.75, 248.25, 336.88, 266.23]
REFERENCE_OPTIMA += [259.68, 390.34, 604.73, 364.60, 388.99, 417.33, 350.67, 293.90, 327.60]
SAMPLES = {s.name: s for experiment in printed_experiments() for s in experiment.samples}


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nosofsky")
    done = percat_command("reproduce", "nosofsky1991", "--out", folder)
    assert done.returncode == 0, done.stderr
    return folder


@pytest.mark.parametrize("name", SAMPLES)
def test_printed_parameters_give_the_printed_predictions(name):
    # Table 2 prints weights to two decimals, and Table 6 to three.
    tolerance = 0.015 if name.startswith("1") else 0.002
    observer = printed_observer(SAMPLES[name])
    for condition, task in enumerate(TASKS):
        expected = printed("responses").query(f"dataset == {name!r} and task == {task!r}")
        p = predict(observer.layout, observer.values[None], SAMPLES[name].structure, condition)[
            0, :, 0
        ]
        assert np.nanmax(abs(p - expected["printed_prediction"].to_numpy())) < tolerance


def test_generic_starts_reach_all_eighteen_optima(out):
    totals = pd.read_csv(out / "fits.csv").groupby("fit")["neg_log_likelihood"].sum()
    np.testing.assert_allclose(totals, REFERENCE_OPTIMA, atol=0.05, rtol=0)


def test_refitted_weights_are_the_printed_ones(out):
    ours, theirs = pd.read_csv(out / "fits.csv"), printed("fits")
    assert list(ours.columns) == list(theirs.columns)
    columns = ["w1", "w2", "w3", "w4"]
    # Fit 17 does not reproduce under any reading of Appendix D.
    assert (ours[columns] - theirs[columns])[ours["fit"] != 17].abs().max().max() < 0.03


def test_each_row_has_one_verdict_and_a_cause_if_it_differs(out):
    fits, figures = (
        pd.read_csv(out / f"{name}.csv") for name in ("printed_and_refitted", "text_figures")
    )
    assert set(fits.query("verdict == 'differs'")["fit"]) == {3, 6, 8, 12, 17, 18}
    assert figures.query("verdict == 'differs'")["printed"].tolist() == [-1.53, -0.192, -3.69]
    for table in (fits, figures):
        assert (table["cause"].notna() == (table["verdict"] == "differs")).all()
    assert set(fits.query("model_here == 'restricted context'")["fit"]) == {2, 5}
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "Not known" not in page
    assert "The best is" not in page


def test_shipped_tables_are_the_reference_ones():
    reference = pd.read_csv(REFERENCE / "nosofsky1991/responses.csv")
    pd.testing.assert_frame_equal(
        printed("responses").drop(columns="stimulus"), reference.drop(columns="face")
    )
    faces = pd.read_csv(REFERENCE / "nosofsky1991/faces.csv").drop(columns="face")
    assert [item.values for item in SAMPLES["1A-all"].stimuli.items] == faces.to_dict("records")


@pytest.mark.parametrize(
    ("analysis", "expected", "tolerance"),
    [
        ("confidence", [0.361, 0.124, 0.507, 0.220], 0.0005),
        ("chi_square", [126.7, 95.6, 516.2, 15.2, 0.74, 31.8, 6.15, 48.8, 168.4, 7.11], 0.05),
        ("performance", [0.087, 0.192, 0.338, 0.086, 0.229, 0.283, 0.790, 0.823], 0.0005),
        ("z_difference", [-0.568, -0.208, -0.038, -0.192], 0.0005),
        ("difference", [-0.175, -0.047, -0.013, -0.057, 0.191, -0.030, 0.096, -0.024], 0.0005),
    ],
)
def test_figures_in_the_text_match_the_independent_refit(out, analysis, expected, tolerance):
    table = pd.read_csv(out / "text_figures.csv").query("analysis == @analysis")
    means = table[~table["quantity"].str.endswith(" t")]
    np.testing.assert_allclose(means["refitted"], expected, atol=tolerance, rtol=0)


def test_critical_faces_are_the_papers(out):
    scores = pd.read_csv(out / "difference_scores.csv").query("critical")
    found = scores.groupby(["condition", "task"])["stimulus"].agg(lambda s: [int(n[1:]) for n in s])
    assert found["HF7", "classification"] == found["HF7", "recognition"] == [7, 14, 15, 21, 28]
    assert found["HF19", "classification"] == [11, 16, 19, 25, 26, 29]
    assert found["HF19", "recognition"] == [13, 19, 22, 25, 29]
    tests = pd.read_csv(out / "difference_tests.csv").query("condition == 'HF7'")
    assert tests.query("score == 'difference'")["t"].round(2).tolist() == [-4.55, 1.59]


@pytest.mark.parametrize(
    ("name", "task", "expected"),
    [
        ("1A-learners", "classification", [0.52, 0, 0.48, 0]),
        ("1A-learners", "recognition", [0.41, 0.59, 0, 0]),
        ("2-EF", "classification", [0, 0.45, 0, 0.55]),
        ("2-EF", "recognition", [0.41, 0, 0.59, 0]),
    ],
)
def test_ideal_weights(name, task, expected):
    weights = printed_observer(SAMPLES[name]).ideal_weights(task)
    np.testing.assert_allclose(weights, expected, atol=0.006)


def test_bounds_are_flagged(out):
    fits = pd.read_csv(out / "all_fits.csv").set_index(["group", "model"])
    assert "at bound: c" in fits.loc[("2-EF", "prototype"), "warnings"]
    learners = fits.loc[("1A-learners", "context")]
    assert learners["warnings"] == "at bound: w_eye_separation@classification"
    assert learners["w_eye_separation@classification"] == 0
    assert fits["converged"].all()
