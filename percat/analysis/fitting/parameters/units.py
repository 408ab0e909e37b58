"""Searching in units of each dimension's spread, where c and the weights can absorb any units.

Similarity depends on c^r · w alone, so it is the same if the weights do not sum to 1 and c makes up
for that. A search uses this freedom, and so takes the same steps whatever the units of measure.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from percat.analysis.arrays import Array, Index, Mask
from percat.analysis.fitting.parameters.ties import Tie


class Standardized(NamedTuple):
    """The slots of free `weights`, and of each c that goes with them alone.

    A weight of 1 on a standardized dimension is a weight of `units` on the dimension itself.
    """

    weights: Index
    sensitivities: Index
    units: Array
    r: float


def standardized(
    ties: Sequence[Tie], is_free: Mask, base: Array, r: float | None
) -> list[Standardized]:
    """Each set of weights that is free to absorb units. `r` is None unless it is fixed."""
    found = []
    for tie in ties:
        free, spreads = is_free[tie.slots], tie.parameter.spreads
        if r is None or spreads is None or not free.any() or base[tie.slots][~free].any():
            continue
        conditions = set(tie.conditions)
        partners = [c for c in ties if c.parameter.name == "c" and conditions & set(c.conditions)]
        sensitivities = np.array([partner.slots.start for partner in partners])
        if is_free[sensitivities].all() and all(set(c.conditions) <= conditions for c in partners):
            weights = tie.slots.start + np.flatnonzero(free)
            found.append(Standardized(weights, sensitivities, spreads[free] ** -r, r))
    return found
