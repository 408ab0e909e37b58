"""Categories as mixtures of normal distributions (Ashby & Alfonso-Reese, 1995; Rosseel, 1996)."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from percat.analysis.arrays import Array, Index, Mask
from percat.analysis.data.structure import CategoryStructure, Space
from percat.analysis.models.base import (
    Derivatives,
    Model,
    Preparation,
    Prepared,
    Values,
    ZeroPadded,
)
from percat.analysis.models.parameter import Parameter, Scale
from percat.analysis.models.static import decision_rules, similarity
from percat.errors import PercatError


def noise_parameter(space: Space) -> Parameter:
    """The SD of perceptual noise, in the coordinates' units."""
    scale = space.scale
    bounds = (1e-3 * space.spread.min(), 1e3 * space.spread.max())
    return Parameter("sigma", scale / 2, (scale / 10, 2 * scale), bounds, Scale.POSITIVE)


def moments(points: Array, weights: Array) -> tuple[Array, Array]:
    """Means (rows, D) and covariances (rows, D, D), with divisor n - 1.

    On each row the points (n, D) count `weights` (n, rows) times. A row with none gets zeros.
    """
    n_points = (weights > 0).sum(axis=0)
    proportions = (weights / np.where(n_points > 0, weights.sum(axis=0), 1)).T
    means = proportions @ points
    centred = points.T - means[:, :, None]
    scatter = (centred * proportions[:, None]) @ centred.transpose(0, 2, 1)
    return means, scatter * (n_points / np.maximum(n_points - 1, 1))[:, None, None]


def ward_clusters(points: Array, n_clusters: int) -> Index:
    """Each point's cluster, from 0."""
    if n_clusters >= len(points):
        return np.arange(len(points))
    if n_clusters == 1:
        return np.zeros(len(points), dtype=np.intp)
    from scipy.cluster.hierarchy import cut_tree, fcluster, ward

    tree = ward(points)
    last_made, first_undone = tree[-n_clusters, 2], tree[1 - n_clusters, 2]
    if last_made < first_undone:
        return np.asarray(fcluster(tree, last_made, "distance") - 1, dtype=np.intp)
    # No height parts two merges that tie. This can, but is many times slower.
    return np.asarray(cut_tree(tree, [n_clusters])[:, 0], dtype=np.intp)


def clusters_by_row(points: Array, known: Mask, n_clusters: int) -> Index:
    """(points, rows): each point's cluster among those known on the row, or -1 if it is unknown."""
    found: dict[bytes, Index] = {}
    columns = []
    for is_known in known.T:
        # Rows that know the same points are clustered once.
        if (key := is_known.tobytes()) not in found:
            found[key] = np.full(len(points), -1)
            found[key][is_known] = ward_clusters(points[is_known], n_clusters)
        columns.append(found[key])
    return np.array(columns).T


@dataclass(frozen=True)
class Mixture(Model):
    """P(k) ∝ bias_k · density_k^γ, with `k` components a category, each widened by noise σ.

    The components are the clusters that Ward's method finds among a category's exemplars. Where
    rows know different exemplars, each distinct set within a category is clustered once, so an
    exemplar that a row lacks has no say in its clusters.

    Parameters
    ----------
    k
        An option: the number of components. With "all" each exemplar is one, which is the GCM
        with Gaussian similarity.
    sigma
        The SD of perceptual noise, in the coordinates' units.
    bias, gamma
        As in `Gcm`, but gamma is free.

    Examples
    --------
    With one component each, A is N(1, 2 + σ²) and B is N(4, σ²).

    >>> from percat.analysis.fitting import probabilities
    >>> exemplars = {"A": [[0], [2]], "B": [[4]]}
    >>> probabilities(Mixture(k=1), [[3]], exemplars, sigma=1).round(3)
    array([[0.328, 0.672]])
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

    def points_per_category(self, n_exemplars: Index) -> int:
        most = int(n_exemplars.max())
        return most if self.k == "all" else min(most, int(self.k))

    def _components(self, points: Array, counts: Array) -> tuple[Array, Array, Array]:
        """One category's means, covariances and shares, each (components, S or 1, ...)."""
        if self.k == "all":
            no_spread = np.zeros((len(points), 1, points.shape[1], points.shape[1]))
            return points[:, None], no_spread, counts / counts.sum(axis=0)
        clusters = clusters_by_row(points, counts > 0, int(self.k))
        parts = [counts * (clusters == cluster) for cluster in range(clusters.max() + 1)]
        means, covariances = zip(*(moments(points, part) for part in parts), strict=True)
        return np.array(means), np.array(covariances), np.sum(parts, axis=1) / counts.sum(axis=0)

    def prepare(
        self, structure: CategoryStructure, space: Space, fixed: Mapping[str, float]
    ) -> Preparation:
        n_categories = len(space.categories)
        counts = structure.frequencies[:, None] * structure.shares_by_row
        components = [
            self._components(structure.exemplars[members], counts[members])
            for members in structure.members(n_categories)
        ]
        categories = np.repeat(np.arange(n_categories), [len(means) for means, _, _ in components])
        means, covariances, shares = map(np.concatenate, zip(*components, strict=True))
        grid, shares = similarity.by_category(categories, shares, n_categories)
        places = grid, np.arange(means.shape[1])
        # Along a component's own axes, noise just adds to each variance.
        variances, axes = np.linalg.eigh(covariances)
        differences = similarity.offsets(structure.stimuli, means[places], space)
        along = np.einsum("dces,cesdm->mces", differences, axes[places])
        return {
            "squares": along**2,
            "variances": similarity.for_each_stimulus(
                variances.clip(0)[places].transpose(3, 0, 1, 2), structure
            ),
            "shares": ZeroPadded(similarity.for_each_stimulus(shares, structure)),
        }

    def log_odds(self, values: Values, prepared: Prepared, task: str) -> tuple[Array, Derivatives]:
        sigma = values["sigma"][..., None, None]
        variances = prepared["variances"] + sigma[..., None] ** 2
        scaled = prepared["squares"] / variances
        amount = (scaled.sum(axis=1) + np.log(variances.prod(axis=1))) / 2
        evidence, shares, total = similarity.log_sum(amount, prepared["shares"])

        def of_sigma() -> Array:
            slopes = ((scaled - 1) / variances).sum(axis=1, keepdims=True)
            return similarity.over_exemplars(shares, slopes) * (sigma / total[:, None])

        return decision_rules.choice_rule(values, evidence, {"sigma": of_sigma})
