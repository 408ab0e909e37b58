from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from harness import csv_paths, percat_command, shared
from scipy.spatial import procrustes
from scipy.spatial.distance import pdist
from sklearn.isotonic import IsotonicRegression

import percat
from percat.study import BUILTIN_FOLDER


def planted(n_items, weights, similarity, noise=0.0, missing=0.0, seed=0):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(n_items, weights.shape[1]))
    pairs = pd.DataFrame(
        combinations([f"s{i}" for i in range(n_items)], 2), columns=["item1", "item2"]
    )
    ratings = pd.concat(
        pairs.assign(participant=f"P{k}", similarity=similarity(pdist(points * w**0.5), k))
        for k, w in enumerate(weights)
    )
    ratings["similarity"] += rng.normal(0, noise, len(ratings))
    return points, ratings[rng.random(len(ratings)) >= missing]


def coordinates(results):
    return results["coordinates"].filter(like="dim").to_numpy()


@pytest.mark.parametrize("missing", [0, 0.35])
def test_nonmetric_recovers_a_configuration_through_any_falling_function(missing):
    points, ratings = planted(25, np.ones((1, 3)), lambda d, _: np.exp(-d * d / 3), missing=missing)
    results = percat.scale(ratings, 3)
    assert procrustes(points, coordinates(results))[2] < 0.003
    assert results["fit"].loc[0, "stress"] < 0.001


def test_reported_stress_is_kruskals_with_ties_free_to_differ():
    _, ratings = planted(15, np.ones((1, 3)), lambda d, _: np.round(8 - 2 * d))
    results = percat.scale(ratings, 2)
    distances = pdist(coordinates(results))
    order = np.lexsort((distances, -ratings["similarity"]))
    fitted = IsotonicRegression().fit_transform(np.arange(len(order)), distances[order])
    stress = np.sqrt(((distances[order] - fitted) ** 2).sum() / (distances**2).sum())
    assert results["fit"].loc[0, "stress"] == pytest.approx(stress)


@pytest.mark.parametrize(("noise", "missing", "least"), [(0, 0, 0.99999), (0.3, 0.3, 0.95)])
def test_indscal_recovers_the_axes_and_each_persons_weights(noise, missing, least):
    weights = np.random.default_rng(1).dirichlet([2, 2, 2], 16)
    # Everyone uses the scale in their own way.
    points, ratings = planted(
        20, weights, lambda d, k: 9 + k / 4 - (2 + k / 10) * d, noise, missing
    )
    results = percat.scale(ratings, 3, model="indscal")
    r = abs(np.corrcoef(points.T, coordinates(results).T)[:3, 3:])
    assert r.max(axis=1).min() > least
    found = results["weights"].filter(like="dim").to_numpy()[:, r.argmax(axis=1)]
    found = found * coordinates(results).var(axis=0)[r.argmax(axis=1)] / points.var(axis=0)
    assert np.corrcoef((found / found.sum(axis=1)[:, None]).ravel(), weights.ravel())[0, 1] > least
    assert results["fit"].loc[0, "converged"]


def test_raters_are_excluded_only_on_request():
    _, ratings = planted(12, np.ones((8, 2)), lambda d, k: d if k == 3 else -d)
    assert percat.scale(ratings, 2)["raters"]["included"].all()
    raters = percat.scale(ratings, 2, exclude_below=0.5)["raters"]
    assert raters.loc[~raters["included"], "participant"].tolist() == ["P3"]


def test_items_that_nothing_links_are_refused():
    _, ratings = planted(8, np.ones((1, 2)), lambda d, _: -d)
    apart = ratings[(ratings["item1"] < "s4") == (ratings["item2"] < "s4")]
    with pytest.raises(percat.PercatError, match="No ratings link s4, s5, s6, s7 to s0"):
        percat.scale(apart, 2)


def test_a_labs_own_solution_replaces_table_a1(tmp_path):
    paths = percat.simulate("nosofsky1991-similarity", 11, data=tmp_path / "ratings")
    careless = pd.read_csv(paths[4])
    careless.assign(similarity=careless["similarity"].to_numpy()[::-1]).to_csv(
        paths[4], index=False
    )
    results = percat.analyze(tmp_path / "ratings", out=tmp_path / "space")
    assert results["raters"]["included"].tolist() == [True] * 4 + [False] + [True] * 6
    assert set(results["raters"]["pairs"]) == {496}
    stress = results["stress"]["stress"].tolist()
    assert stress[2] - stress[3] > 3 * (stress[3] - stress[4]) > 0, "an elbow at four dimensions"
    faces = pd.read_csv(BUILTIN_FOLDER / "nosofsky1991-faces.csv").set_index("stimulus")
    found = results["coordinates"].set_index("item")
    for m, name in enumerate(["eye_height", "eye_separation", "nose_length", "mouth_height"], 1):
        assert abs(found[name].corr(faces[f"mds{m}"])) > 0.97

    done = percat_command(
        "scale", *csv_paths(tmp_path / "ratings"), "--dims", 4, "--out", tmp_path / "o"
    )
    assert "Left out 330 rows: not in the rating phase" in done.stdout
    assert "SIMULATED" in (tmp_path / "o/report.html").read_text(encoding="utf-8")

    percat.simulate("nosofsky1991-exp2", 20, data=tmp_path / "sorting")
    own, printed = (
        percat.analyze(tmp_path / "sorting", coordinates=source)["fits"].iloc[0]
        for source in (tmp_path / "space/coordinates.csv", None)
    )
    assert 0 < abs(own["neg_log_likelihood"] - printed["neg_log_likelihood"]) < 8


def test_gorilla_export():
    columns = {"participant": "Participant Private ID", "similarity": "Response"}
    columns |= {"item1": "color terms", "item2": "color terms2"}
    results = percat.scale(
        shared("data/exports/gorilla_colour_similarity/data.csv"), 2, columns=columns
    )
    assert len(results["raters"]) == 43
    place = results["coordinates"].set_index("item")
    near, far = (
        np.linalg.norm(place.loc[name] - place.loc["YELLOW"]) for name in ("ORANGE", "BLUE")
    )
    assert near < far / 2


def test_noisy_ratings_get_more_starts_until_the_least_stress_is_found():
    gaps = {None: [], 10: []}
    for seed in range(6):
        _, ratings = planted(14, np.ones((1, 4)), lambda d, _: -d, noise=1, seed=seed)
        least = percat.scale(ratings, 2, starts=200, seed=1)["fit"].loc[0, "stress"]
        for starts, found in gaps.items():
            found.append(percat.scale(ratings, 2, starts=starts)["fit"].loc[0, "stress"] - least)
    assert max(gaps[None]) < 0.001 < max(gaps[10])
