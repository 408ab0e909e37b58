"""What a table says that each person was taught, and in what order."""

import numpy as np
import pandas as pd
import pytest

import percat

TRAINING = pd.DataFrame({"x": [1, 2, 6, 7] * 2, "category": list("AABB") * 2, "stage": "learn"})
TEST = pd.DataFrame({"x": [0, 3, 4, 5, 9], "category": list("AAABB"), "stage": "test"})
TRIALS = pd.concat([TRAINING, TEST], ignore_index=True).assign(response=list("AABBABBBAABBB"))
TOLD = TRIALS["category"].where(TRIALS["stage"] == "learn")
FIXED = {"dims": "x", "set": {"c": 0.7, "bias": "equal"}}


def loss(trials, **options):
    return percat.fit(trials, "gcm", **FIXED, **options)["fits"]["neg_log_likelihood"].sum()


def expected(first, second):
    test = TRIALS[TRIALS["stage"] == "test"]
    a, b = (np.exp(-0.7 * abs(test[["x"]].to_numpy() - x)).sum(axis=1) for x in (first, second))
    return pytest.approx(-np.log(np.where(test["response"] == "A", a, b) / (a + b)).sum())


@pytest.mark.parametrize(
    ("trials", "options"),
    [
        (TRIALS.assign(feedback=TOLD), {}),
        (TRIALS.assign(feedback=TOLD).drop(columns="category"), {}),
        (TRIALS.assign(said=TOLD), {"columns": {"feedback": "said"}}),
        (TRIALS.assign(category=TOLD), {}),
        (TRIALS.assign(category=TOLD, feedback="Correct!"), {}),
        (TRIALS, {"taught": {"stage": "learn"}}),
    ],
    ids=["feedback", "feedback alone", "renamed", "category", "a message", "--taught"],
)
def test_exemplars_come_from_rows_that_are_not_scored(trials, options):
    assert loss(trials, where={"stage": "test"}, **options) == expected([1, 2], [6, 7])


def test_exemplars_go_under_the_category_that_was_told():
    swapped = TRIALS.assign(feedback=TOLD.map({"A": "B", "B": "A"}))
    assert loss(swapped, where={"stage": "test"}) == expected([6, 7], [1, 2])


def test_feedback_that_could_mean_right_or_wrong_is_asked_about():
    coded = TRIALS.replace({"A": "0", "B": "1"})
    coded["feedback"] = (coded["response"] == coded["category"]).astype(int)
    with pytest.raises(percat.PercatError, match="or whether they were right"):
        loss(coded)
    assert loss(coded, columns={"feedback": ""}) == pytest.approx(loss(TRIALS))
    assert loss(coded.assign(feedback=coded["category"])) == pytest.approx(loss(TRIALS))


def test_conditions_with_their_own_categories_are_learned_apart():
    other = TRIALS.assign(x=-TRIALS["x"] + 7, task="mirrored")
    both = pd.concat([TRIALS.assign(task="plain"), other])
    assert loss(both, by="task") == pytest.approx(2 * loss(TRIALS))
    assert loss(both, columns={"part": "task"}) == pytest.approx(2 * loss(TRIALS))
    assert loss(TRIALS.assign(block=TRIALS.index // 4), by="block") == pytest.approx(loss(TRIALS))


def test_the_categories_of_a_practice_task_are_not_the_studys():
    practice = pd.DataFrame({"x": [1, 2], "category": ["cat", "dog"], "response": ["cat", "dog"]})
    both = pd.concat([practice.assign(stage="practice"), TRIALS])
    assert loss(both, where={"stage!": "practice"}) == pytest.approx(loss(TRIALS))


def test_the_order_is_the_files_unless_trial_numbers_each_persons():
    numbered = TRIALS.assign(trial=TRIALS.index + 1, participant="P1")
    shuffled = numbered.sample(frac=1, random_state=0)
    assert percat.read_trials(shuffled, dims="x")["x"].tolist() == TRIALS["x"].tolist()
    by_block = shuffled.assign(trial=shuffled["trial"] % 4)
    assert percat.read_trials(by_block, dims="x")["x"].tolist() == shuffled["x"].tolist()
