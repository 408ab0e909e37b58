from collections import Counter

import numpy as np
import pytest

from percat.analysis.simulation.memory import Memory
from percat.schedule import NO_CATEGORY, right_answers
from percat.study import load_study

MANY_STIMULI = """
stimuli = { kind = "rectangle" }
categories.a.normal = { n = 150, mean = [30, 30], sd = [5, 5] }
categories.b.normal = { n = 150, mean = [40, 40], sd = [5, 5] }
phases = [{ name = "training" }]
"""


def first_part(study, cell=0):
    cell = load_study(study).cells[cell]
    part = cell.design.parts[0]
    return part, cell.stimuli(0)[part.name]


@pytest.mark.parametrize("feedback", ["true", "random", "patchy"])
def test_each_trial_knows_what_the_trials_before_it_told(tmp_path, feedback):
    (tmp_path / "many.toml").write_text(MANY_STIMULI, encoding="utf-8")
    part, stimuli = first_part(tmp_path / "many.toml")
    points = [tuple(item.values.values()) for item in stimuli.items]
    rng = np.random.default_rng(1)
    memory, times_told, times_shown = Memory(part, stimuli), Counter(), Counter()
    for _ in range(2):
        shown = np.concatenate([rng.permutation(300), rng.permutation(300)])
        told = right_answers(part, stimuli)[shown]
        if feedback == "random":
            told = rng.integers(2, size=600)
        elif feedback == "patchy":
            told[rng.random(600) < 0.5] = NO_CATEGORY
        known = {
            trial: (structure, row)
            for trials, rows, structure in memory.during(shown, told)
            for trial, row in zip(trials, rows, strict=True)
        }
        was_told = memory.told_before(shown, told)
        for trial, item in enumerate(shown):
            structure, row = known[trial]
            shares = structure.shares[:, row] if structure.differs_by_row else structure.shares
            exemplars = map(tuple, structure.exemplars.tolist())
            found = zip(exemplars, structure.categories.tolist(), shares.tolist(), strict=True)
            assert tuple(structure.stimuli[row]) == points[item]
            assert {(point, category): share for point, category, share in found if share} == {
                (point, category): n / times_shown[point]
                for (point, category), n in times_told.items()
            }
            assert was_told[trial] == (points[item] in times_shown)
            if told[trial] != NO_CATEGORY:
                times_told[points[item], told[trial]] += 1
                times_shown[points[item]] += 1
        memory.tell(shown, told)


def test_strength_comes_from_the_declared_frequency_and_not_from_repeats():
    part, stimuli = first_part("nosofsky1991-exp1", cell=1)
    memory = Memory(part, stimuli)
    # Face 1 three times, face 7 (declared five times as frequent) once, and untrained face 20.
    memory.tell(np.array([0, 0, 0, 6, 19]), np.array([0, 0, 0, 1, 1]))
    ((_, _, structure),) = memory.during(np.array([0]), np.array([NO_CATEGORY]))
    known = structure.shares[:, 0] > 0
    assert structure.frequencies[known].tolist() == [1, 5, 1]
    assert structure.shares[known, 0].tolist() == [1, 1, 1]
