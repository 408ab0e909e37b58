"""Which model is commonest among people: random-effects Bayesian model selection.

Stephan, Penny, Daunizeau, Moran and Friston (2009), with the protected exceedance probabilities
of Rigoux, Stephan, Friston and Daunizeau (2014).
"""

from typing import NamedTuple

import numpy as np
from scipy.special import digamma, expit, gammainc, gammaln, logsumexp, softmax

from percat.analysis.arrays import Array

_NODES = 400


class ModelFrequencies(NamedTuple):
    """Arrays are (..., models), but for the chance that all models are equally common."""

    frequency: Array
    exceedance: Array
    protected_exceedance: Array
    omnibus_risk: Array


def information_weights(criteria: Array) -> Array:
    """Akaike or Schwarz weights along the last axis."""
    return np.asarray(softmax(-criteria / 2, axis=-1))


def select_model(log_evidence: Array) -> ModelFrequencies:
    """From (..., people, models), by variational Bayes with a flat Dirichlet prior."""
    *batch, n_people, n_models = log_evidence.shape
    relative = log_evidence - log_evidence.max(axis=-1, keepdims=True)
    likelihoods = np.exp(relative)
    alpha = np.full((*batch, n_models), 1 + n_people / n_models)
    for _ in range(5000):
        prior = np.exp(digamma(alpha))
        shares = 1 / (likelihoods @ prior[..., None])
        previous, alpha = alpha, 1 + prior * (shares.swapaxes(-1, -2) @ likelihoods)[..., 0, :]
        if np.abs(alpha - previous).max() < 1e-8 * n_people:
            break
    total = alpha.sum(axis=-1)
    expected_logs = digamma(alpha) - digamma(total)[..., None]
    divergence = gammaln(total) - gammaln(alpha).sum(axis=-1) - gammaln(n_models)
    divergence += np.vecdot(alpha - 1, expected_logs)
    varied = logsumexp(relative + expected_logs[..., None, :], axis=-1).sum(axis=-1) - divergence
    equal = np.log(likelihoods.mean(axis=-1)).sum(axis=-1)
    risk, exceedance = np.asarray(expit(equal - varied)), _exceedance(alpha)
    protected = exceedance * (1 - risk[..., None]) + risk[..., None] / n_models
    return ModelFrequencies(alpha / total[..., None], exceedance, protected, risk)


def _exceedance(alpha: Array) -> Array:
    """A Dirichlet is gamma variables over their sum, so this is the chance that each is largest."""
    top = alpha.max(axis=-1, keepdims=True)
    # The largest lies near the largest mean. On a square-root scale its SD is about a half.
    low = np.maximum(np.sqrt(top) - 4, 1e-9)
    roots = (low + np.linspace(0, 1, _NODES) * (np.sqrt(top) + 5 - low))[..., None, :]
    shape, x = alpha[..., None], roots**2
    below = np.log(np.maximum(gammainc(shape, x), 1e-300))
    density = (shape - 0.5) * np.log(x) - x - gammaln(shape)
    mass = np.exp(density + below.sum(axis=-2, keepdims=True) - below).sum(axis=-1)
    return np.asarray(mass / mass.sum(axis=-1, keepdims=True))
