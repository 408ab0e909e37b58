"""Categories as mixtures of normal distributions (Ashby & Alfonso-Reese, 1995; Rosseel, 1996)."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from percat.analysis.arrays import Array, Index
from percat.analysis.data.structure import CategoryStructure, Space
from percat.analysis.models.base import Derivatives, Model, Parameter, Prepared, Values
from percat.analysis.models.static import decision_rules, similarity
from percat.errors import PercatError


def noise_parameter(space: Space) -> Parameter:
    """The SD of perceptual noise, in the coordinates' units."""
    scale = space.scale
    bounds = (1e-3 * space.spread.min(), 1e3 * space.spread.max())
    return Parameter("sigma", scale / 2, (scale / 10, 2 * scale), bounds, "positive")


def moments(points: Array, weights: Array) -> tuple[Array, Array]:
    """Mean and covariance (divisor n - 1) of points that count `weights` times each."""
    mean = weights @ points / weights.sum()
    centred = points - mean
    correction = len(points) / max(len(points) - 1, 1)
    return mean, (centred.T * weights) @ centred / weights.sum() * correction


@dataclass(frozen=True)
class Mixture(Model):
    """P(k) ∝ bias_k · density_k^γ, with `k` components a category, each widened by noise σ.

    The components are the clusters that Ward's method finds among a category's exemplars. With
    k = "all" each exemplar is one, which is the GCM with Gaussian similarity.
    """

    name = "mixture"
    options = ("k",)
    k: float | str = 2

    def __post_init__(self) -> None:
        if self.k != "all" and (isinstance(self.k, str) or not self.k >= 1 or self.k % 1):
            raise PercatError(f"k is {self.k}. Use a whole number of components from 1, or all.")

    def parameters(self, space: Space) -> list[Parameter]:
        return [
            noise_parameter(space),
            decision_rules.bias_parameter(space),
            decision_rules.gamma_parameter(free=True),
        ]

    def _clusters(self, points: Array) -> Index:
        if self.k == "all" or int(self.k) >= len(points):
            return np.arange(len(points))
        from scipy.cluster.hierarchy import cut_tree, ward

        return np.asarray(cut_tree(ward(points), [int(self.k)])[:, 0], dtype=np.intp)

    def prepare(
        self, structure: CategoryStructure, space: Space, fixed: Mapping[str, float]
    ) -> Prepared:
        counts, components, owners = structure.frequencies * structure.shares, [], []
        for category in range(len(space.categories)):
            members = np.flatnonzero(structure.categories == category)
            clusters = self._clusters(structure.exemplars[members])
            for own in (members[clusters == cluster] for cluster in np.unique(clusters)):
                share = counts[own].sum() / counts[members].sum()
                components.append((*moments(structure.exemplars[own], counts[own]), share))
                owners.append(category)
        grid, present = similarity.by_category(np.array(owners), len(space.categories))
        means, covariances, shares = (
            np.array(part)[grid] for part in zip(*components, strict=True)
        )
        # Along a component's own axes, noise just adds to each variance.
        variances, axes = np.linalg.eigh(covariances)
        along = np.einsum(
            "dces,cedm->mces", similarity.offsets(structure.stimuli, means, space), axes
        )
        return {
            "squares": along**2,
            "variances": similarity.for_each_stimulus(
                variances.clip(0).transpose(2, 0, 1), structure
            ),
            "weight": similarity.for_each_stimulus(shares * present, structure),
        }

    def log_odds(self, values: Values, prepared: Prepared, task: str) -> tuple[Array, Derivatives]:
        sigma = values["sigma"][..., None, None]
        variances = prepared["variances"] + sigma[..., None] ** 2
        scaled = prepared["squares"] / variances
        amount = (scaled.sum(axis=1) + np.log(variances.prod(axis=1))) / 2
        evidence, shares, total = similarity.log_sum(amount, prepared["weight"])

        def of_sigma() -> Array:
            slopes = ((scaled - 1) / variances).sum(axis=1, keepdims=True)
            return similarity.over_exemplars(shares, slopes) * (sigma / total[:, None])

        return decision_rules.choice_rule(values, evidence, {"sigma": of_sigma})
