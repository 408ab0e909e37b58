"""A report's figures and summaries must not flatter a model or mix unlike things."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr

import percat
from percat.analysis.reports import charts


@pytest.fixture(scope="module")
def rule_users(tmp_path_factory):
    """Simulated: three people on each dimension and each way round, and one who never errs."""
    rng, tables = np.random.default_rng(0), []
    people = [(dimension, sign) for dimension in (0, 1) for sign in (1, -1)] * 3
    for i, (dimension, sign) in enumerate([*people, (0, 1)]):
        points = rng.uniform(-1, 1, (200, 2))
        evidence = sign * points[:, dimension]
        p = ndtr((2, 4)[dimension] * evidence) if i < len(people) else evidence > 0
        table = pd.DataFrame(points, columns=["x", "y"]).assign(
            participant=f"P{i}",
            category=np.where(evidence > 0, "A", "B"),
            response=np.where(rng.random(200) < p, "A", "B"),
        )
        tables.append(table)
    out = tmp_path_factory.mktemp("rules")
    models = "unidimensional,guessing"
    return percat.fit(pd.concat(tables), models, dims=["x", "y"], by="participant", out=out)


def test_guessing_does_not_look_perfect_when_stimuli_never_repeat(rule_users):
    table = rule_users["observed_predicted"]
    miss = (table["observed"] - table["predicted"]).abs().groupby(table["model"]).mean()
    assert miss["unidimensional"] < 0.1 < 0.25 < miss["guessing"]
    observed = table.pivot_table("observed", "bin", "model")
    assert observed["guessing"].tolist() == observed["unidimensional"].tolist()


def test_medians_keep_dimensions_and_mirror_images_apart(rule_users):
    slopes = rule_users["estimates"].query("parameter == 'slope'").sort_values("median")
    fitted = rule_users["fits"].query("model == 'unidimensional'").set_index("participant")["slope"]
    alike = [[f"P{i}" for i in range(first, 12, 4)] for first in (3, 1, 0, 2)]
    assert slopes["median"].tolist() == pytest.approx([fitted[names].median() for names in alike])
    assert slopes["variant"].tolist() == ["y", "x", "x", "y"]
    assert slopes["n"].tolist() == [3, 3, 3, 3]
    assert slopes["n_not_determined"].tolist() == [0, 0, 1, 0]


def test_an_empty_cell_is_not_drawn_as_zero():
    table = pd.DataFrame({"x": list("aab"), "series": list("uvu"), "y": [0.5, 0, 0.2]})
    (axes,) = charts.bars(table, "x", "y", "", series="series").axes
    marks = {text.get_text().strip(): round(text.get_position()[0]) for text in axes.texts}
    assert marks == {"0": 0, "no data": 1}


def test_maps_say_when_models_tie(tmp_path):
    # With one exemplar a category, the exemplar and prototype models are the same model.
    table = pd.DataFrame({"x": [0, 0, 1, 1], "category": list("AABB"), "response": list("ABAB")})
    table = table.assign(count=[15, 5, 5, 15])
    page = percat.fit(table, "gcm,prototype", dims=["x"], out=tmp_path).report
    assert "tied with 1 more" in (tmp_path / "figures/responses.svg").read_text(encoding="utf-8")
    assert "best model" not in page.read_text(encoding="utf-8")
    assert "from 1 participant" not in page.read_text(encoding="utf-8")
