"""A fit does not depend on what a user calls a column, a level or a category."""

from functools import cache

import numpy as np
import pytest
from people import bound_trials

import percat

# Simulated. Each person has both levels of `half`.
TRIALS = bound_trials(2, 40).assign(half=np.tile(["fast", "slow"], 40))
ROLES = ["count", "Count", "feedback", "rt", "stimulus", "session", "frequency", "task"]
MODELS = "prototype,linear"


def fitted(trials, **options):
    options = {"dims": "length,tilt", "predictions": True, "starts": 1} | options
    return percat.fit(trials, MODELS, **options)


def losses(results):
    return results["fits"]["neg_log_likelihood"].tolist()


@cache
def plain(mode):
    options = {"pooled": {}, "by": {"by": "half"}, "vary": {"vary": {"bias": "half"}}}
    return fitted(TRIALS, **options[mode])


def assert_same_tables(found, expected):
    """No column is lost to another of the same name."""
    assert losses(found) == pytest.approx(losses(expected), abs=1e-4)
    for name, table in expected.tables.items():
        assert found[name].shape == table.shape, name


@pytest.mark.parametrize(
    "name", [*ROLES, "trial", "model", "p", "c", "n_A", "response", "participant"]
)
def test_a_dimension_of_any_name(name):
    roles = {"response": "key", "participant": "who"}
    trials = TRIALS.rename(columns=roles).rename(columns={"length": name})
    found = fitted(trials, dims=[name, "tilt"], columns=roles)
    assert losses(found) == pytest.approx(losses(plain("pooled")), abs=1e-4)
    predictions = found["predictions"]
    assert set(predictions["model"]) == {"prototype", "linear"}
    assert predictions[["n_A", "n_B"]].to_numpy().sum() == 2 * len(TRIALS)


def test_a_dimension_called_count_beside_real_counts():
    trials = TRIALS.rename(columns={"length": "count"}).assign(n=2)
    options = {"model": "linear", "dims": "count,tilt"}
    doubled = percat.fit(trials, columns={"count": "n"}, **options)
    assert losses(doubled)[0] == pytest.approx(2 * losses(percat.fit(trials, **options))[0])


def test_a_dimension_called_response_needs_another_column_of_responses():
    with pytest.raises(percat.PercatError, match="--column response=HEADER"):
        fitted(TRIALS, dims="response")


@pytest.mark.parametrize("name", ROLES)
def test_groups_and_conditions_of_any_name(name):
    trials = TRIALS.rename(columns={"half": name})
    found = fitted(trials, by=name)
    assert losses(found) == pytest.approx(losses(plain("by")), abs=1e-4)
    assert found["fits"].iloc[:, 0].tolist() == ["fast", "fast", "slow", "slow"]
    found = fitted(trials, vary={"bias": name})
    assert losses(found) == pytest.approx(losses(plain("vary")), abs=1e-4)


def test_groups_named_after_any_column_of_the_results(tmp_path):
    options = {"predictions": False, "folds": 2}
    expected = fitted(TRIALS, by="half", **options)
    ours = {column for table in expected.tables.values() for column in table} - {"half"}
    # All at once, and with a report, whose tables have further columns.
    ours = sorted((ours | {"parameter", "median", "n", "variant"}) - set(TRIALS))
    trials = TRIALS.assign(**dict.fromkeys(ours, TRIALS["half"]))
    found = fitted(trials, by=["half", *ours], out=tmp_path, **options)
    assert losses(found) == pytest.approx(losses(expected), abs=1e-4)
    for name, table in found.tables.items():
        if "half" in table:
            n_labels = sum(table[column].equals(table["half"]) for column in table)
            assert n_labels == 1 + len(ours), name


def test_levels_called_as_the_tasks_are():
    tasks = TRIALS["half"].map({"fast": "classification", "slow": "recognition"})
    found = percat.fit(
        TRIALS.assign(task=tasks),
        "gcm",
        dims="length,tilt",
        vary={"c": "task"},
        set={"c@classification": 0.01},
    )
    expected = percat.fit(
        TRIALS, "gcm", dims="length,tilt", vary={"c": "half"}, set={"c@fast": 0.01}
    )
    assert losses(found) == pytest.approx(losses(expected), abs=1e-4)


@pytest.mark.parametrize("name", ["trials", "parameters", "model", "equal", "a@b", "a,b", "None"])
def test_a_category_of_any_name(name):
    assert_same_tables(fitted(TRIALS.replace({"A": name})), plain("pooled"))
