"""With one fixed model in both conditions, no test rejects more often than its level allows."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

from percat import mixed_anova
from percat.analysis.data.structure import structure_of
from percat.analysis.fitting import predict
from percat.analysis.papers.nosofsky1991 import frequency
from percat.analysis.papers.nosofsky1991.reproduction import printed_experiments, printed_observer
from percat.analysis.papers.nosofsky1991.samples import TASKS
from percat.analysis.papers.stewart2002.dependence import pooled_test, stratified_test
from percat.analysis.papers.stewart2002.gradients import as_lopsided, more_than_chance
from percat.analysis.papers.stewart2002.predictions import CATEGORIES, p_high, shape_sets
from percat.analysis.statistics.tests import t_test

N = 2000
EXPERIMENTS = printed_experiments()


def assert_at_level(p_values, n_tests=1):
    """Columns are tests. Monte Carlo error is the binomial's 99% point, shared among them."""
    p_values = np.reshape(p_values, (N, -1))
    allowed = binom.isf(0.01 / (n_tests * p_values.shape[1]), N, 0.05)
    rates = (p_values < 0.05).mean(axis=0)
    print(f"false positives: {rates.min():.3f} to {rates.max():.3f}, of {allowed / N:.3f} allowed")
    assert (rates <= allowed / N).all(), rates


@pytest.fixture(scope="module")
def gradient():
    """The GCM's P(high) for each of the 21 transfer items, and their sets."""
    stimuli = shape_sets()["ratio2"]
    p = p_high(structure_of(stimuli, CATEGORIES), "gcm", {"c": 0.05})[20:]
    return p, np.array([item.set for item in stimuli.items[20:]])


def test_six_way_anova_of_the_gradients(gradient):
    rng, between = np.random.default_rng(1), ["order", "shape", "labels", "mirror"]
    table = pd.MultiIndex.from_product([range(32), range(2), range(7)]).to_frame(
        False, ["id", "part", "set"]
    )
    table = table.assign(**{name: table["id"] // 2**i % 2 for i, name in enumerate(between)})
    p_values = []
    for _ in range(N):
        table["y"] = rng.binomial(8, gradient[0], (64, 21)).reshape(-1, 3).mean(axis=1) / 8
        anova = mixed_anova(table, dv="y", subject="id", within=["part", "set"], between=between)
        p_values.append(anova["p_hf"].fillna(anova["p"])[anova["effect"] != "set"].to_numpy())
    assert_at_level(p_values)


@pytest.mark.parametrize("stickiness", [0, 0.3], ids=["independent", "repeating"])
def test_each_persons_chi_square_and_the_binomial_tests(gradient, stickiness):
    rng, (p, sets) = np.random.default_rng(2), gradient
    items = rng.permuted(np.tile(np.arange(21), (N, 2, 8, 1)), axis=3).reshape(N, 2, -1)
    responses = (rng.random(items.shape) < p[items]) * 1.0
    for t in range(1, items.shape[2]):
        responses[..., t] = np.where(
            rng.random((N, 2)) < stickiness, responses[..., t - 1], responses[..., t]
        )
    found = np.array(
        [
            (pooled_test(y).p, stratified_test(y, sets[i]).p)
            for y, i in zip(responses, items, strict=True)
        ]
    )
    assert_at_level(found)
    changes = np.sign(responses[:, 1].sum(axis=1) - responses[:, 0].sum(axis=1))
    studies = []
    for people in rng.integers(N, size=(N, 32)):
        counts = [more_than_chance(k, 32) for k in (found[people] < 0.05).sum(axis=0)]
        studies.append(
            [*counts, 2 * as_lopsided((changes[people] > 0).sum(), (changes[people] != 0).sum())]
        )
    assert_at_level(studies)


def test_the_critical_items_anova_and_t_tests():
    rng = np.random.default_rng(3)
    table = pd.DataFrame(
        {"id": range(64), "hint": np.arange(64) % 2, "presentation": np.arange(64) // 32}
    )
    p_values = []
    for _ in range(N):
        table["y"] = rng.binomial(3, 0.3, 64) / 3
        anova = mixed_anova(table, dv="y", subject="id", between=["hint", "presentation"])
        at_chance, accuracy = rng.binomial(3, 0.5, 16) / 3, rng.binomial(48, 0.8, (2, 16)) / 48
        p_values.append([*anova["p"], t_test(at_chance, 0.5).p, t_test(*accuracy).p])
    assert_at_level(p_values)


@pytest.mark.parametrize("experiment", EXPERIMENTS, ids=["faces 1", "faces 2"])
def test_difference_scores(experiment):
    rng, ((baseline, frequent),) = np.random.default_rng(4), experiment.pairs
    observer, p_values = printed_observer(baseline), []
    for condition, task in enumerate(TASKS):
        p = predict(observer.layout, observer.values[None], baseline.structure, condition)[0]
        critical = experiment.critical(baseline, frequent, task)
        for _ in range(N):
            people = rng.multinomial(2, p, (2, 40, len(p))).astype(float)
            pair = (
                s.with_people({task: counts})
                for s, counts in zip((baseline, frequent), people, strict=True)
            )
            p_values.append(
                [row["p"] for row in frequency.difference_tests(*pair, task, critical, 199)]
            )
    assert_at_level(np.reshape(p_values, (2, N, 2)).transpose(1, 0, 2))
