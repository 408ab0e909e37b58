"""No likelihood-ratio test rejects more true nulls than its level allows."""

import numpy as np
import pytest
from scipy.stats import binom

from percat.analysis.data.counts import Counts
from percat.analysis.fitting import Layout, Settings, fit_model
from percat.analysis.models.static.context import Context
from percat.analysis.papers.nosofsky1991.reproduction import printed_experiments
from percat.analysis.papers.nosofsky1991.samples import dataset
from percat.analysis.statistics.tests import likelihood_ratio

N = 2000
EXPERIMENTS = printed_experiments()


def assert_at_level(p_values, n_tests=1):
    """Columns are tests. Monte Carlo error is the binomial's 99% point, shared among them."""
    p_values = np.reshape(p_values, (N, -1))
    allowed = binom.isf(0.01 / (n_tests * p_values.shape[1]), N, 0.05)
    rates = (p_values < 0.05).mean(axis=0)
    print(f"false positives: {rates.min():.3f} to {rates.max():.3f}, of {allowed / N:.3f} allowed")
    assert (rates <= allowed / N).all(), rates


@pytest.mark.parametrize(
    ("restricted", "full"),
    [
        (Settings(vary={"w": []}), Settings()),
        (Settings({"strength": 1}), Settings()),
        (Settings({"strength": 5}), Settings()),
        (Settings(), Settings(vary={"strength": ["task"]})),
    ],
    ids=["equal weights", "strength 1", "strength 5", "equal strengths"],
)
def test_likelihood_ratios(restricted, full):
    rng, human = np.random.default_rng(5), dataset([EXPERIMENTS[0].pairs[0][1]])
    truth = fit_model(Context(), human, restricted)
    p = [
        truth.predict(condition.tallies[0][0].structure, i)
        for i, condition in enumerate(human.conditions)
    ]
    draws = iter(np.concatenate([rng.multinomial(160, task_p, (N, len(task_p))) for task_p in p]))
    data = Counts.stacked([human] * N).recounted(lambda _: next(draws))
    smaller = fit_model(Context(), data, restricted, n_starts=1)
    larger = fit_model(Context(), data, full, n_starts=1, also_from=[smaller])
    assert len(Layout(Context(), data, full).free) > len(smaller.layout.free)
    assert_at_level(likelihood_ratio(smaller, larger)["p"], n_tests=4)
