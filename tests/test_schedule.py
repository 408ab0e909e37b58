from pathlib import Path

import numpy as np
import pytest
from harness import ROOT, small_study

from percat.experiment.planning import make_plan
from percat.schedule import NO_CATEGORY, make_schedule, right_answers
from percat.study import builtin_names, load_study


def schedule_of(study, seed=5):
    cell = load_study(study).cells[-1]
    return make_schedule(cell.design, cell.stimuli(seed), seed)


def trials_of(schedule):
    """Each trial's stimuli and feedback, by name."""
    return [
        (
            [scheduled.stimuli.items[i].name for i in shown],
            "" if feedback == NO_CATEGORY else list(scheduled.part.categories)[feedback],
        )
        for scheduled in schedule
        if not scheduled.phase.together_ms
        for shown, feedback in zip(scheduled.shown, scheduled.feedback, strict=True)
    ]


def test_a_stored_seed_keeps_its_order_feedback_and_pairs(tmp_path):
    ratings = '[[phases]]\nname = "rating"\npairs = 3\n[[phases]]\nname = "rating"\npairs = "all"'
    study = small_study(tmp_path, 'blocks = 2\nfeedback = "random"', rest=ratings)
    trials = [f"{'+'.join(show)} {told}".strip() for show, told in trials_of(schedule_of(study))]
    # The plan that this seed had when format version 1 was released.
    assert ", ".join(trials) == (
        "S3 large, S1 large, S4 large, S2 large, S1 small, S4 small, S3 small, S2 large, "
        "S4+S3, S5+S2, S4+S2, "
        "S5+S3, S3+S1, S2+S1, S3+S2, S2+S5, S1+S4, S5+S1, S3+S4, S2+S4, S5+S4"
    )


@pytest.mark.parametrize(
    "study", [*builtin_names(), ROOT / "tests/every_screen.toml"], ids=lambda s: Path(s).stem
)
def test_a_plan_follows_the_schedule(study):
    cell = load_study(study).cells[-1]
    steps = make_plan(cell.design, cell.stimuli(5), 5).steps
    planned = [(step.show, step.feedback) for step in steps if step.kind == "trial"]
    assert planned == trials_of(schedule_of(study))


@pytest.mark.parametrize(
    ("missed", "n_trials"),
    [
        ([], 8),
        ([3], 8),
        ([0, 3], 12),
        ([4, 5], 16),
        ([0, 1, 7, 11, 15], 20),
        (range(20), 20),
    ],
)
def test_a_phase_stops_after_the_first_blocks_that_meet_its_criterion(tmp_path, missed, n_trials):
    study = small_study(tmp_path, "blocks = 5\ncriterion = { accuracy = 0.875, blocks = 2 }")
    (scheduled,) = schedule_of(study)
    responses = right_answers(scheduled.part, scheduled.stimuli)[scheduled.shown[:, 0]]
    responses[np.array(missed, dtype=int)] = NO_CATEGORY
    assert scheduled.n_trials_taken(responses) == n_trials
