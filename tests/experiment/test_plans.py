"""Each built-in study against its paper's Method, over many seeds."""

import copy
import json
from collections import Counter
from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from harness import ROOT
from remote import outcome_of
from scipy.stats import norm

from percat.experiment.assignment import least_filled
from percat.experiment.plan import PLAN, Trial
from percat.experiment.planning import make_plan
from percat.experiment.scoring import Outcome, replay
from percat.study import builtin_names, load_study

study = cache(load_study)


def plans(name, n_seeds, **levels):
    for i, cell in enumerate(study(name).cells_with(levels)):
        for seed in range(i * n_seeds, (i + 1) * n_seeds):
            stimuli = cell.stimuli(seed)
            yield cell, stimuli, make_plan(cell.design, stimuli, seed)


def trials(plan, phase, part=None):
    steps = (step for step in plan.steps if step.kind == "trial" and step.phase == phase)
    return [step for step in steps if part in (None, step.part)]


def blocks(steps):
    return [[step.show[0] for step in block] for _, block in groupby(steps, lambda s: s.block)]


def path(plan, trial):
    """(screen, duration, whether the stimulus shows) along the way of someone who answers."""
    script, screens = plan.scripts[trial.script], []
    name = script.first
    while name:
        screen = script.screens[name]
        screens.append((name.removesuffix("-wrong"), screen.duration_ms, bool(screen.stimuli)))
        name = screen.after(screen.choices[0].key if screen.choices else None)
    return screens


@pytest.mark.parametrize("name", builtin_names())
def test_a_plan_depends_on_its_seed_alone_and_survives_json(name):
    first, again, other = (
        make_plan(cell.design, cell.stimuli(seed), seed)
        for seed in (5, 5, 6)
        for cell in load_study(name).cells[:1]
    )
    assert first == again == PLAN.validate_json(PLAN.dump_json(first))
    assert first.steps != other.steps


@pytest.mark.parametrize(
    ("name", "condition", "first", "second", "frequent"),
    [
        ("nosofsky1991-exp1", "EF", [1, 2, 3, 4, 5], [6, 7, 8, 9, 10], []),
        ("nosofsky1991-exp1", "HF7", [1, 2, 3, 4, 5], [6, 7, 8, 9, 10], [7]),
        ("nosofsky1991-exp2", "EF", [12, 19, 22, 27, 28], [8, 17, 23, 25, 32], []),
        ("nosofsky1991-exp2", "HF19", [12, 19, 22, 27, 28], [8, 17, 23, 25, 32], [19]),
    ],
)
def test_faces(name, condition, first, second, frequent):
    block = sorted(f"F{n:02}" for n in first + second + 4 * frequent)
    openers = set()
    for _, _, plan in plans(name, 100, condition=condition):
        training, transfer = trials(plan, "training"), trials(plan, "transfer")
        assert [sorted(shown) for shown in blocks(training)] == [block] * 12
        assert [sorted(shown) for shown in blocks(transfer)] == [
            [f"F{n:02}" for n in range(1, 35)]
        ] * 2
        assert all(t.feedback == ("C1" if int(t.show[0][1:]) in first else "C2") for t in training)
        assert not any(t.feedback for t in transfer)
        asked = [screen for screen, _, _ in path(plan, transfer[0])]
        assert asked == ["stimulus", "recognition", "confidence", "end"]
        openers.add(training[0].show[0])
    assert openers == set(block)


def test_eye_to_nose_distance_as_drawn_separates_the_categories():
    _, _, plan = next(plans("nosofsky1991-exp1", 1))
    gaps = []
    for n in range(1, 11):
        outline, eye, _, other_eye, _, nose, mouth = plan.drawings["main"][f"F{n:02}"]
        gaps.append(eye.y_mm - (nose.y_mm + nose.width_mm / 2))
        if n == 1:  # Table A1: 23.5, 21.5, 13.5, 16.5
            half = outline.height_mm / 2
            drawn = half - eye.y_mm, other_eye.x_mm - eye.x_mm, nose.width_mm, mouth.y_mm + half
            assert drawn == (23.5, 21.5, 13.5, 16.5)
    assert 0 < max(gaps[:5]) < min(gaps[5:])


@pytest.mark.parametrize(
    ("name", "n_practice", "n_items"),
    [("nosofsky1991-similarity", 30, 32), ("stewart2002-similarity", 20, 20)],
)
def test_similarity(name, n_practice, n_items):
    in_order = []
    for _, _, plan in plans(name, 10):
        practice, rated = trials(plan, "practice"), trials(plan, "rating")
        assert len({frozenset(t.show) for t in practice if len(set(t.show)) == 2}) == n_practice
        assert len({frozenset(t.show) for t in rated}) == len(rated) == n_items * (n_items - 1) / 2
        assert len({tuple(plan.drawings["main"][n]) for t in rated for n in t.show}) == n_items
        choices = plan.scripts[rated[0].script].screens["stimulus"].choices
        assert [choice.value for choice in choices] == [str(n) for n in range(1, 11)]
        assert max(len(list(run)) for k, run in groupby(s.kind for s in plan.steps)) < 70, "rests"
        in_order += [t.show[0] < t.show[1] for t in rated]
    assert np.mean(in_order) == pytest.approx(0.5, abs=0.03)


def test_dots_meet_the_acceptance_rule():
    sds = {"low": [], "high": []}
    for cell, stimuli, _ in plans("stewart2002-exp1", 30, hint="hint", rows="low_on_top"):
        for dots, critical in zip(stimuli.values(), (45, 135, 225), strict=True):
            angle = {item.name: item.values["angle"] - critical for item in dots.items}
            low, high = (np.array([angle[f"{c}_{k}"] for k in range(1, 9)]) for c in sds)
            side = -1 if cell.levels["side"] == "low_clockwise" else 1
            assert angle["critical"] == 0
            assert ((side * low).min(), (-side * high).min()) == pytest.approx((28, 28))
            assert abs(high).max() < 180
            for c, q in ((0.005, 1), (0.02, 2), (0.1, 1)):
                assert np.exp(-((c * abs(low)) ** q)).sum() > np.exp(-((c * abs(high)) ** q)).sum()
            assert norm.pdf(0, high.mean(), high.std(ddof=1)) > norm.pdf(
                0, low.mean(), low.std(ddof=1)
            )
            assert (angle["low_mean"], angle["high_mean"]) == pytest.approx(
                (low.mean(), high.mean()), abs=0.006
            )
            sds["low"].append(low.std(ddof=1))
            sds["high"].append(high.std(ddof=1))
    assert np.mean(sds["low"]) == pytest.approx(11, abs=1.5)
    assert np.mean(sds["high"]) == pytest.approx(28, abs=2)


def test_dots_are_two_degrees_wide_and_run_counterclockwise_from_the_top():
    _, _, plan = next(plans("stewart2002-exp1", 1))
    signs = []
    for part in plan.drawings.values():
        circle, dot = part["critical"]
        assert np.degrees(2 * np.arctan(circle.width_mm / 2 / 573)) == pytest.approx(2)
        signs.append((np.sign(dot.x_mm), np.sign(dot.y_mm)))
    assert signs == [(-1, 1), (-1, -1), (1, -1)]
    assert all(script.angular for script in plan.scripts.values())


def test_dots_in_sequence():
    told = Counter()
    for cell, _, plan in plans("stewart2002-exp1", 20, presentation="sequential"):
        text = " ".join(step.text for step in plan.steps if step.kind == "page")
        assert ("spread" in text) == (cell.levels["hint"] == "hint")
        for part in plan.drawings:
            training, (critical, *checks) = (
                trials(plan, "training", part),
                trials(plan, "transfer", part),
            )
            assert len({t.show[0] for t in training}) == len(training) == 16
            assert critical.show == ["critical"]
            assert sorted(t.show[0] for t in checks) == ["high_mean", "low_mean"]
            assert all(t.show[0].startswith(t.feedback + "_") for t in training + checks)
            told[critical.feedback] += 1
            for trial in (training[0], critical, checks[0]):
                assert path(plan, trial) == [
                    ("ready", None, False),
                    ("blank", 1500, False),
                    ("stimulus", 1000, True),
                    ("feedback", 1500, False),
                    ("end", 1500, False),
                ]
                screens = plan.scripts[trial.script].screens
                assert screens["stimulus"].hold
                assert screens[screens["stimulus"].next].duration_ms is None
    assert told["low"] / told.total() == pytest.approx(0.5, abs=0.05)


def test_dots_all_at_once():
    rank_orders = set()
    for cell, stimuli, plan in plans("stewart2002-exp1", 5, presentation="simultaneous"):
        assert plan.n_trials == 9
        assert not any(t.feedback for t in trials(plan, "transfer"))
        displays = [step for step in plan.steps if step.kind == "display"]
        assert len(displays) == 3
        for display in displays:
            screen = plan.scripts[display.script].screens["stimulus"]
            assert screen.duration_ms == 60_000
            top = {display.show[p.slot].split("_")[0] for p in screen.stimuli if p.y_mm > 0}
            assert top == {cell.levels["rows"].split("_")[0]}
            angle = {item.name: item.values["angle"] for item in stimuli[display.part].items}
            for row in (display.show[:8], display.show[8:]):
                rank_orders.add(tuple(np.argsort([angle[name] for name in row])))
    assert len(rank_orders) == 1
    assert rank_orders != {tuple(range(8))}


@pytest.mark.parametrize(
    ("name", "other"), [("stewart2002-exp2", "ratio4"), ("stewart2002-exp3", "ratio2_expanded")]
)
def test_shapes(name, other):
    seen = set()
    for _, _, plan in plans(name, 4):
        order = list(dict.fromkeys(step.part for step in plan.steps if isinstance(step, Trial)))
        assert sorted(order) == ["ratio2", other]
        for part in order:
            training, transfer = trials(plan, "training", part), trials(plan, "transfer", part)
            assert [len(set(shown)) for shown in blocks(training)] == [20] * 5
            assert [len(set(shown)) for shown in blocks(transfer)] == [41] * 8
            assert (len(training), len(transfer)) == (100, 328)
            assert all(t.feedback[0].upper() == t.show[0][0] for t in training)
            shown, blank = ("stimulus", None, True), ("end", 500, False)
            assert path(plan, training[0]) == [shown, ("feedback", 1500, True), blank]
            assert path(plan, transfer[0]) == [shown, blank]
            screens = plan.scripts[training[0].script].screens
            assert [(c.key, c.label) for c in screens["stimulus"].choices] == [
                ("KeyZ", "A"),
                ("KeyX", "B"),
            ]
            assert screens["feedback"].shapes[0].height_mm == 50 * 0.36
        first, second = (plan.drawings[part]["L01"][0] for part in ("ratio2", other))
        assert {first.kind, second.kind} == {"rectangle", "ellipse"}
        seen.add((order[0], first.kind, screens["stimulus"].choices[0].value, first.width_mm))
    assert len(seen) == 16


@pytest.mark.parametrize("name", ["stewart2002-exp2", "stewart2002-exp3"])
def test_shapes_are_the_reference_ones_and_their_mirror_image(name):
    reference = pd.read_csv(
        Path(__file__).with_name("stewart2002_shapes.csv"), comment="#"
    ).set_index("structure")
    for cell, _, plan in plans(name, 1):
        for part, drawings in plan.drawings.items():
            expected = reference.loc[part, ["height", "width"]].to_numpy()
            if cell.levels["mirror"] == "low_large":
                expected = 500 - expected[:, ::-1]
            drawn = [
                (drawings[n][0].height_mm, drawings[n][0].width_mm)
                for n in reference.loc[part, "item"]
            ]
            np.testing.assert_allclose(drawn, 0.36 * expected)


@pytest.mark.parametrize("name", builtin_names())
def test_cells_and_conditions_never_differ_by_more_than_one(name):
    cells = study(name).cells
    for seed in range(5):
        filled, conditions = Counter(dict.fromkeys((c.name for c in cells), 0)), Counter()
        conditions.update({tuple(c.levels[f] for f in c.design.factors): 0 for c in cells})
        for person in range(70):
            cell = least_filled(cells, cells, filled, 100 * seed + person)
            filled[cell.name] += 1
            conditions[tuple(cell.levels[factor] for factor in cell.design.factors)] += 1
            assert all(max(n.values()) - min(n.values()) <= 1 for n in (filled, conditions))


def test_a_screens_name_means_nothing():
    study = load_study(ROOT / "tests/every_screen.toml")
    cell = study.cells[0]
    plan = json.loads(PLAN.dump_json(make_plan(cell.design, cell.stimuli(0), 0)))
    renamed = copy.deepcopy(plan)
    for script in renamed["scripts"].values():
        names = {name: f"screen {i}" for i, name in enumerate(script["screens"])} | {None: None}
        script["first"] = names[script["first"]]
        script["screens"] = {names[name]: screen for name, screen in script["screens"].items()}
        for screen in script["screens"].values():
            for link in (screen, *screen["choices"]):
                link["next"] = names[link["next"]]

    def scored(plan):
        scripts = PLAN.validate_python(plan).scripts
        return [
            replay(scripts[step["script"]], Outcome(**outcome_of(plan, index, 1)))
            for index, step in enumerate(plan["steps"])
            if step["kind"] == "trial"
        ]

    assert scored(renamed) == scored(plan)
    assert any("feedback_ms" in cells for cells in scored(renamed))
