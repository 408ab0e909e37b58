"""A model says why it does not apply, in the words that fitting it raises."""

import numpy as np
import pytest

from percat.analysis.data.counts import Condition, Counts, Tally
from percat.analysis.data.structure import CategoryStructure, Space
from percat.analysis.fitting import fit_model
from percat.analysis.models import MODELS
from percat.errors import PercatError


def design(n_stimuli=30, n_dimensions=2, categories="AB", trained=(0, 1) * 10, flat=False):
    points = np.random.default_rng(0).normal(size=(n_stimuli, n_dimensions))
    if flat:
        points[1::2, 0] = 0
    labels = np.full(n_stimuli, -1)
    labels[: len(trained)] = trained
    structure = CategoryStructure.of(points, labels)
    space = Space.of("vwxyz"[:n_dimensions], categories, [structure])
    tally = Tally(structure, np.ones((n_stimuli, len(categories))))
    return Counts(space, ["P1"], [Condition([[tally]])]), structure


THREE = {"categories": "ABC", "trained": (0, 1, 2) * 6}
CASES = [
    *((name, THREE, "is for two categories") for name in ("context", "linear", "normal-grt")),
    *((name, {"n_dimensions": 0}, "coordinates") for name in ("gcm", "unidimensional")),
    ("conjunctive", {"n_dimensions": 1}, "needs two dimensions"),
    ("normal-grt", {"n_dimensions": 5}, "up to 4 dimensions"),
    ("prototype", {"trained": (0, 0)}, "B has none"),
    ("normal-grt", {"flat": True}, "the exemplars of B do not"),
    ("normal-grt", {"n_stimuli": 600, "n_dimensions": 4}, "up to 542 stimuli"),
    ("gcm", {"n_stimuli": 6000, "trained": (0, 1) * 3000}, "30,000,000 pairs"),
]


@pytest.mark.parametrize(("name", "changes", "words"), CASES)
def test_fitting_raises_the_obstacle(name, changes, words):
    data, structure = design(**changes)
    obstacle = MODELS[name].obstacle(data.space, [structure])
    assert words in obstacle
    with pytest.raises(PercatError) as raised:
        fit_model(MODELS[name], data)
    assert str(raised.value) == obstacle.replace("these stimuli", "the data of 'P1'")


@pytest.mark.parametrize("changes", [{}, THREE, {"trained": ()}, {"n_dimensions": 0}])
def test_a_model_without_an_obstacle_can_be_fitted(changes):
    data, structure = design(**changes)
    applicable = [m for m in MODELS.values() if not m.obstacle(data.space, [structure])]
    assert applicable
    for model in applicable:
        assert np.isfinite(fit_model(model, data, n_starts=1).neg_log_likelihood).all()


def test_the_limit_on_pairs_counts_only_the_points_that_a_model_remembers():
    data, structure = design(n_stimuli=6000, trained=(0, 1) * 3000)
    for name in ("prototype", "mixture", "normal-grt", "linear"):
        assert MODELS[name].obstacle(data.space, [structure]) == ""
