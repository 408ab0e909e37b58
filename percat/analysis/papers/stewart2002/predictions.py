"""The predictions of Stewart and Chater (2002), for the reconstructed stimuli."""

from collections.abc import Mapping
from functools import cache

import numpy as np
import pandas as pd

from percat.analysis.arrays import Array
from percat.analysis.data.counts import Condition, Counts
from percat.analysis.data.structure import CategoryStructure, Space, structure_of
from percat.analysis.fitting import Layout, Settings, predict
from percat.analysis.models import MODELS
from percat.study import Cell, StimulusSet, load_study

CATEGORIES = ("low", "high")
BASE, WIDER, EXPANDED = "ratio2", "ratio4", "ratio2_expanded"
# The paper's GCM has no weights. With two equal ones, c must be 2^(1/r) times its c.
FIGURE_5: Mapping[str, tuple[str, Mapping[str, float]]] = {
    "gcm-gaussian": ("gcm", {"c": 0.05, "q": 2, "r": 2}),
    "gcm-exponential": ("gcm", {"c": 0.05, "q": 1, "r": 1}),
    "normal-grt": ("normal-grt", {"sigma": 10}),
}
PROTOTYPE = ("prototype", {"c": 0.05, "r": 2})
CIRCLE = {"x": 360.0}
FIGURE_2: Mapping[str, list[tuple[str, str, Mapping[str, float]]]] = {
    "GCM": [(f"c = {c}", "gcm", {"c": c, "q": 2}) for c in (0.01, 0.02, 0.05)],
    "Normal GRT": [(f"σ = {s}", "normal-grt", {"sigma": s}) for s in (2, 5, 10)],
}


def p_high(
    structure: CategoryStructure,
    model: str,
    values: Mapping[str, float],
    periods: Mapping[str, float] | None = None,
) -> Array:
    n = structure.stimuli.shape[1]
    space = Space.of(["x", "y"][:n], CATEGORIES, [structure], periods)
    settings: dict[str, float | str] = dict(values)
    if "c" in values:
        settings |= {"w": "equal", "c": values["c"] * n ** (1 / values.get("r", 2))}
    layout = Layout(MODELS[model], Counts(space, [], [Condition([])]), Settings(settings))
    return np.asarray(predict(layout, layout.base[None], structure)[0, :, 1])


@cache
def shape_sets() -> dict[str, StimulusSet]:
    cells = (
        load_study(f"stewart2002-exp{n}").cells_with({"mirror": "low_small"})[0] for n in (2, 3)
    )
    return {part: stimuli for cell in cells for part, stimuli in cell.stimuli(0).items()}


def predictions(models: Mapping[str, tuple[str, Mapping[str, float]]]) -> pd.DataFrame:
    tables = [
        pd.DataFrame(
            {
                "structure": part,
                "item": structure.names,
                "model": name,
                "p_high": p_high(structure, *model),
            }
        )
        for part, stimuli in shape_sets().items()
        for structure in [structure_of(stimuli, CATEGORIES)]
        for name, model in models.items()
    ]
    return pd.concat(tables, ignore_index=True)


def dots(seed: int) -> CategoryStructure:
    return structure_of(dot_cell().stimuli(seed)["task1"], CATEGORIES)


@cache
def dot_cell() -> Cell:
    return load_study("stewart2002-exp1").cells_with({"side": "low_clockwise"})[0]
