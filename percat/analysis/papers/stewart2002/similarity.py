"""How variable each category looks, from a scaling solution."""

from collections import Counter

import numpy as np
from scipy.spatial.distance import pdist

from percat.analysis.arrays import Array
from percat.analysis.rating_analysis import RatedSet


def two_categories(rated: RatedSet) -> list[str]:
    """The categories with several rated members, if there are two and the stimuli have values."""
    sizes = Counter(item.category for item in rated.items if item.category)
    names = [name for name, size in sizes.items() if size > 1]
    return names if len(names) == 2 and rated.stimuli.dimensions else []


def variability_ratio(rated: RatedSet, coordinates: Array) -> dict[str, float]:
    """The mean distance within the physically more variable category, over the other's."""
    categories, names = np.array([item.category for item in rated.items]), two_categories(rated)
    physical, scaled = (
        {name: pdist(points[categories == name]).mean() for name in names}
        for points in (np.column_stack(list(rated.physical.values())), coordinates)
    )
    low, high = sorted(names, key=physical.__getitem__)
    return {
        "raters": len(rated.ratings.participants),
        "ratio": scaled[high] / scaled[low],
        "physical_ratio": physical[high] / physical[low],
    }
