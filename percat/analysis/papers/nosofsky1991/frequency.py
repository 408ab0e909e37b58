"""What showing one exemplar more often does to it and to its neighbours."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from percat.analysis.arrays import Array, Mask
from percat.analysis.papers.nosofsky1991.samples import Sample
from percat.analysis.statistics.tests import t_test

SCORES = ("difference", "z_difference")
N_PERMUTATIONS = 4999


def one_feature_away(sample: Sample) -> Mask:
    """Experiment 1B's rule: differing from a frequent stimulus on one dimension at most."""
    stimuli = sample.stimuli
    physical = np.array([[item.values[d] for d in stimuli.dimensions] for item in stimuli.items])
    differing = (physical[:, None] != physical[sample.frequent]).sum(axis=2)
    return np.asarray(differing.min(axis=1) <= 1)


def within_distance(sample: Sample, weights: Array, limit: float) -> Mask:
    """Experiment 2's rule: weighted distance to a frequent stimulus, without c, under a limit."""
    points = sample.structure.stimuli
    distances = np.sqrt((points[:, None] - points[sample.frequent]) ** 2 @ weights)
    return np.asarray(distances.min(axis=1) < limit)


def _scores(counts: Array) -> Array:
    """From (..., stimuli, 2) to proportions and their z scores, (2, ..., stimuli).

    Proportions of 0 and 1 are moved in by half a response, so that z is finite.
    """
    n = counts.sum(axis=-1)
    n = np.where(n > 0, n, np.nan)
    p, margin = counts[..., 0] / n, 0.5 / n
    return np.array([p, ndtri(np.clip(p, margin, 1 - margin))])


def differences(baseline: Sample, frequent: Sample, task: str, critical: Mask) -> pd.DataFrame:
    changes = _scores(frequent.counts[task]) - _scores(baseline.counts[task])
    return pd.DataFrame(
        {
            "condition": frequent.condition,
            "task": task,
            "stimulus": frequent.structure.names,
            "critical": critical,
            "p_baseline": baseline.observed(task),
            "p_frequent": frequent.observed(task),
            **dict(zip(SCORES, changes, strict=True)),
        }
    )


def difference_tests(
    baseline: Sample,
    frequent: Sample,
    task: str,
    critical: Mask,
    n_permutations: int = N_PERMUTATIONS,
) -> list[dict[str, Any]]:
    """The paper's t test of critical stimuli against the others, with the stimulus as the unit.

    Stimuli near a probability of .5 vary more than the rest, so read from the t distribution that
    test rejects up to 7.6% of true nulls. Where each person's answers are known, p comes from
    shuffling people between the conditions instead.
    """
    changes = _scores(frequent.counts[task]) - _scores(baseline.counts[task])
    known = np.isfinite(changes[0])
    critical, changes, shuffled = critical[known], changes[:, known], None
    if baseline.people_counts and frequent.people_counts:
        people = np.concatenate([s.people_counts[task][:, known] for s in (frequent, baseline)])
        in_frequent = np.arange(len(people)) < len(frequent.people_counts[task])
        draws = np.random.default_rng(0).permuted(
            np.tile(in_frequent * 1.0, (n_permutations, 1)), axis=1
        )
        counts = np.tensordot(draws, people, 1)
        shuffled = _scores(counts) - _scores(people.sum(axis=0) - counts)
    rows = []
    for i, score in enumerate(SCORES):
        near, other = changes[i, critical], changes[i, ~critical]
        test = t_test(near, other)
        if shuffled is not None and np.isfinite(test.t):
            # t rises and falls with the correlation between a score and being critical.
            both = np.vstack([changes[i], shuffled[i]])
            both -= both.mean(axis=1, keepdims=True)
            r = np.abs(both @ critical) / (np.linalg.norm(both, axis=1) + 1e-300)
            test = test._replace(p=float((~(r < r[0] - 1e-12)).mean()))
        means = {
            "critical": near.mean() if len(near) else np.nan,
            "other": other.mean() if len(other) else np.nan,
        }
        labels = {"condition": frequent.condition, "task": task, "score": score}
        rows.append(
            labels | means | test._asdict() | {"p_from": "t" if shuffled is None else "permutation"}
        )
    return rows
