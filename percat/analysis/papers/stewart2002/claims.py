"""Each qualitative claim of Stewart and Chater (2002), computed."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.spatial.distance import pdist

from percat.analysis.arrays import Array
from percat.analysis.data.structure import structure_of
from percat.analysis.papers.stewart2002.gradients import PartPair
from percat.analysis.papers.stewart2002.predictions import (
    BASE,
    CATEGORIES,
    CIRCLE,
    EXPANDED,
    FIGURE_2,
    FIGURE_5,
    PROTOTYPE,
    WIDER,
    dots,
    p_high,
    shape_sets,
)

SPACES: Mapping[str, Callable[[Array, Array], tuple[Array, Array]]] = {
    "height, width": lambda h, w: (h, w),
    "area, shape": lambda h, w: (h * w, h / w),
    "log height, log width": lambda h, w: (np.log(h), np.log(w)),
    "log area, log shape": lambda h, w: (np.log(h * w), np.log(h / w)),
}
# Two gradients "coincide" if they never differ by this much.
NEGLIGIBLE = 0.01
N_DRAWS = 200
PAPERS_SPACE = "height, width"
_NOT_CLAIMED = (
    "The paper claims this only for height and width. In this space the distances between the "
    "items and the exemplars are different."
)
# Why a claim fails in the paper's own space, by how the claim begins.
_CAUSES = {
    "Footnote 5": "The footnote is reversed. The main text and Figure 5D say the opposite, which "
    "holds.",
    "5E: also off": "Moving the far exemplars changes the high category's mean and covariance, and "
    "so bends the bound. The reconstruction keeps the bound in place on the diagonal, and the "
    "paper does not print how far off it the other items lay.",
    "5F: also at a c": "At so low a c, the far exemplars that were moved still add to the summed "
    "similarity. At the c of the paper's figure they add almost nothing.",
    "Noise does not": "The bound curves around the low category, so more noise carries more "
    "percepts across it. The 50% point would stay put only if the bound were straight.",
}


class _Space:
    """The three structures in one representation, scaled so that c and σ keep their meaning."""

    def __init__(self, name: str) -> None:
        pixels = {part: structure_of(stimuli, CATEGORIES) for part, stimuli in shape_sets().items()}

        def mapped(points: Array) -> Array:
            return np.column_stack(SPACES[name](*points.T))

        scale = pixels[BASE].stimuli.std(axis=0) / mapped(pixels[BASE].stimuli).std(axis=0)
        self.structures = {
            part: replace(
                structure,
                stimuli=mapped(structure.stimuli) * scale,
                exemplars=mapped(structure.exemplars) * scale,
            )
            for part, structure in pixels.items()
        }
        self.sets = np.array([item.set or 0 for item in shape_sets()[BASE].items])
        self.diagonal = (pixels[BASE].stimuli[:, 0] == pixels[BASE].stimuli[:, 1])[self.sets > 0]
        self.relative = PartPair.of({part: shape_sets()[part] for part in (BASE, WIDER)}).relative

    def change(
        self, part: str, model: str, values: Mapping[str, float], *, relative: bool = False
    ) -> Array:
        """P(high) in this structure less that in 1:2, at each transfer item."""
        found = []
        for compared in (part, BASE):
            sets = (
                [number for name, number in self.relative if name == compared]
                if relative
                else range(1, 8)
            )
            found.append(p_high(self.structures[compared], model, values)[np.isin(self.sets, sets)])
        return found[0] - found[1]

    def variability(self, part: str) -> float:
        structure = self.structures[part]
        low, high = (pdist(structure.exemplars[structure.categories == k]).mean() for k in (0, 1))
        return float(high / low)

    def sensitivity_for(self, accuracy: float) -> float:
        structure = self.structures[BASE].asking(self.structures[BASE].exemplars)
        return float(
            brentq(
                lambda c: (
                    1
                    - np.abs(
                        structure.categories - p_high(structure, "gcm", {"c": c, "q": 2})
                    ).mean()
                    - accuracy
                ),
                1e-3,
                1,
            )
        )


def _figure_5_claims(space: _Space) -> list[tuple[str, bool, str]]:
    def always(claim: str, changes: Array, sign: int) -> tuple[str, bool, str]:
        n = int((sign * changes > 0).sum())
        return claim, n == len(changes), f"{n} of {len(changes)} items"

    def coincide(claim: str, changes: Array) -> tuple[str, bool, str]:
        largest = np.abs(changes).max()
        return claim, bool(largest < NEGLIGIBLE), f"differ by up to {largest:.3f}"

    gaussian, exponential, grt = FIGURE_5.values()
    change, ratios = space.change, {part: space.variability(part) for part in space.structures}
    every_c = np.concatenate(
        [change(WIDER, "gcm", {"c": c, "q": 2}, relative=True) for c in (0.005, 0.01, 0.02, 0.05)]
    )
    every_noise = np.concatenate(
        [change(WIDER, "normal-grt", {"sigma": s}, relative=True) for s in (5, 10, 20)]
    )
    realistic = {"c": space.sensitivity_for(0.9), "q": 2}
    return [
        (
            "The difference in variability is greater in 1:4 and Expanded than in 1:2",
            1 < ratios[BASE] < min(ratios[WIDER], ratios[EXPANDED]),
            ", ".join(f"{r:.2f}" for r in ratios.values()),
        ),
        always(
            "5A: by absolute position, GRT gives more high responses in 1:4", change(WIDER, *grt), 1
        ),
        always("5B: so does the GCM", change(WIDER, *gaussian), 1),
        always("5B: also with q = r = 1", change(WIDER, *exponential), 1),
        always(
            "5C: by relative position, GRT gives more high responses in 1:4",
            change(WIDER, *grt, relative=True),
            1,
        ),
        always("5C: at any level of noise (5, 10, 20)", every_noise, 1),
        always(
            "5D: by relative position, the GCM gives fewer high responses in 1:4",
            change(WIDER, *gaussian, relative=True),
            -1,
        ),
        always("5D: also with q = r = 1", change(WIDER, *exponential, relative=True), -1),
        always("5D: at any c (.005 to .05)", every_c, -1),
        always(
            "Footnote 5: by relative position, the GCM gives more high responses in 1:4", every_c, 1
        ),
        coincide(
            "5E: on the diagonal, GRT's gradients for 1:2 and Expanded coincide",
            change(EXPANDED, *grt)[space.diagonal],
        ),
        coincide("5E: also off the diagonal", change(EXPANDED, *grt)),
        coincide(
            "5F: the GCM's gradients for 1:2 and Expanded coincide", change(EXPANDED, *gaussian)
        ),
        coincide(
            "5F: also at a c that gives 90% training accuracy", change(EXPANDED, "gcm", realistic)
        ),
        coincide(
            "Prototype: no difference between 1:2 and 1:4 by absolute position",
            change(WIDER, *PROTOTYPE),
        ),
        always(
            "Prototype: fewer high responses in Expanded than in 1:2",
            change(EXPANDED, *PROTOTYPE),
            -1,
        ),
    ]


def _noise_claim() -> tuple[str, bool, str]:
    shift, sizes = 0.0, np.arange(205, 265, 0.1)
    for stimuli in shape_sets().values():
        structure = structure_of(stimuli, CATEGORIES).asking(np.column_stack([sizes, sizes]))
        gradients = (p_high(structure, "normal-grt", {"sigma": sigma}) for sigma in (2, 10, 20))
        shift = max(shift, float(np.ptp([np.interp(0.5, p, sizes) for p in gradients])))
    evidence = f"moves up to {shift:.1f} pixels"
    return "Noise does not move GRT's 50% point (2, 10, 20)", shift < 0.5, evidence


def _figure_2_claims() -> list[tuple[str, bool, str]]:
    structures = [dots(seed).asking(np.array([[45.0]])) for seed in range(N_DRAWS)]

    def always(
        claim: str, models: list[tuple[str, Mapping[str, float]]], sign: int
    ) -> tuple[str, bool, str]:
        n = sum(
            all(sign * (p_high(structure, *m, CIRCLE)[0] - 0.5) > 0 for m in models)
            for structure in structures
        )
        return claim, n == N_DRAWS, f"{n} of {N_DRAWS} drawn sets"

    grid = dots(0).asking(np.linspace(0, 89.5, 180)[:, None])
    slopes = {
        name: [np.diff(p_high(grid, *m[1:], CIRCLE)).max() for m in models]
        for name, models in FIGURE_2.items()
    }
    return [
        always(
            "2A: the GCM puts the critical item in the low category at any c (.005 to .1)",
            [("gcm", {"c": c, "q": 2}) for c in (0.005, 0.02, 0.1)],
            -1,
        ),
        always("2A: also with q = 1", [("gcm", {"c": c, "q": 1}) for c in (0.005, 0.02, 0.1)], -1),
        (
            "2A: a larger c makes the gradient steeper",
            bool((np.diff(slopes["GCM"]) > 0).all()),
            "the set in the figure",
        ),
        always(
            "2B: GRT puts it in the high category at any noise (2 to 20)",
            [("normal-grt", {"sigma": s}) for s in (2, 10, 20)],
            1,
        ),
        (
            "2B: less noise makes the gradient steeper",
            bool((np.diff(slopes["Normal GRT"]) < 0).all()),
            "the set in the figure",
        ),
        always("Prototype: the critical item goes in the low category", [PROTOTYPE], -1),
    ]


def claims() -> pd.DataFrame:
    rows = [("angle", *claim) for claim in _figure_2_claims()]
    rows += [(name, *claim) for name in SPACES for claim in _figure_5_claims(_Space(name))]
    rows.append((PAPERS_SPACE, *_noise_claim()))
    table = pd.DataFrame(rows, columns=["space", "claim", "holds", "evidence"])
    return table.assign(
        verdict=np.where(table["holds"], "holds", "does not hold"),
        cause=["" if holds else _cause(space, claim) for space, claim, holds, _ in rows],
    )


def _cause(space: str, claim: str) -> str:
    for start, cause in _CAUSES.items():
        if claim.startswith(start):
            return cause
    return _NOT_CLAIMED if space in SPACES and space != PAPERS_SPACE else "Not known."
