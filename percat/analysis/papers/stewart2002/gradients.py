"""Generalization gradients between two categories, in two parts that everyone does."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from scipy.special import bdtr, bdtrc

from percat.analysis.papers.stewart2002.dependence import pooled_test, stratified_test
from percat.errors import PercatError
from percat.study import StimulusSet

LEVEL = 0.05


def _points(stimuli: StimulusSet, category: str) -> np.ndarray:
    members = [item for item in stimuli.exemplars if item.category == category]
    return np.array([[item.values[name] for name in stimuli.space.values()] for item in members])


def spreads(stimuli: StimulusSet) -> dict[str, float]:
    """Each category's root mean square radius, from the least variable to the most."""
    names = dict.fromkeys(item.category for item in stimuli.exemplars)
    radii = {name: float(np.sqrt(_points(stimuli, name).var(axis=0).sum())) for name in names}
    return dict(sorted(radii.items(), key=lambda pair: pair[1]))


def _set_positions(stimuli: StimulusSet, low: str, high: str) -> dict[int, float]:
    """How far each set lies from the low category's nearest exemplar, toward the other's."""
    lows, highs = _points(stimuli, low), _points(stimuli, high)
    i, j = np.unravel_index(cdist(lows, highs).argmin(), (len(lows), len(highs)))
    way = (highs[j] - lows[i]) / np.linalg.norm(highs[j] - lows[i])
    along: dict[int, list[float]] = {}
    for item in stimuli.items:
        if item.set is not None:
            point = np.array([item.values[name] for name in stimuli.space.values()])
            along.setdefault(item.set, []).append((point - lows[i]) @ way)
    return {number: float(np.mean(along[number])) for number in sorted(along)}


@dataclass(frozen=True)
class PartPair:
    """`parts` has the smaller difference in variability first.

    `relative` numbers, in both parts alike, the sets that are equally far from the nearest
    exemplars. Sets are numbered from the low category, so mirrored cells need no other alignment.
    """

    parts: tuple[str, str]
    low: str
    high: str
    relative: Mapping[tuple[str, int], int]

    @classmethod
    def of(cls, stimuli: Mapping[str, StimulusSet]) -> "PartPair":
        radii = {part: spreads(in_part) for part, in_part in stimuli.items()}
        if (
            len(radii) != 2
            or len({tuple(in_part) for in_part in radii.values()}) != 1
            or len(next(iter(radii.values()))) != 2
        ):
            raise PercatError(
                "It needs two parts, in which the same one of two categories is the more variable."
            )
        low, high = next(iter(radii.values()))
        first, second = sorted(radii, key=lambda p: (radii[p][high] / max(radii[p][low], 1e-12), p))
        here, there = (_set_positions(stimuli[part], low, high) for part in (first, second))
        if len(here) < 2 or here.keys() != there.keys():
            raise PercatError("It needs the same two or more sets of transfer items in both parts.")
        step = np.abs(np.diff(list(here.values()))).mean()
        matches = [(a, b) for a in here for b in there if abs(here[a] - there[b]) < step / 4]
        relative = {
            (part, number): n
            for n, pair in enumerate(matches, 1)
            for part, number in zip((first, second), pair, strict=True)
        }
        return cls((first, second), low, high, relative)

    @property
    def shifted(self) -> bool:
        """Whether relative position differs from absolute position."""
        return any(absolute != relative for (_, absolute), relative in self.relative.items())

    def transfer(self, trials: pd.DataFrame) -> pd.DataFrame:
        """Answered transfer trials, with `high` and both kinds of position."""
        answered = trials[(trials["phase"] == "transfer") & (trials["response"] != "")]
        relative = [
            self.relative.get(key) for key in zip(answered["part"], answered["set"], strict=True)
        ]
        return answered.assign(
            high=(answered["response"] == self.high) * 1.0,
            absolute=answered["set"],
            relative=np.array(relative, dtype=float),
        )


def individual_tests(transfer: pd.DataFrame, parts: tuple[str, str]) -> pd.DataFrame:
    """For each person: did their share of high responses change from one part to the other?"""
    rows = []
    for name, trials in transfer.dropna(subset="relative").groupby("participant", sort=False):
        in_part = [trials["part"].to_numpy() == part for part in parts]
        if not all(mask.any() for mask in in_part):
            continue
        responses = [trials["high"].to_numpy()[mask] for mask in in_part]
        pooled = pooled_test(responses)
        stratified = stratified_test(
            responses, [trials["relative"].to_numpy(np.intp)[mask] for mask in in_part]
        )
        rows.append(
            {"participant": name, "change": responses[1].mean() - responses[0].mean()}
            | pooled._asdict()
            | {f"stratified_{key}": value for key, value in stratified._asdict().items()}
        )
    return pd.DataFrame(rows)


def more_than_chance(n_significant: int, n: int) -> float:
    """The chance of so many significant tests or more, if no one changed."""
    return float(bdtrc(n_significant - 1, n, LEVEL))


def as_lopsided(n_increased: int, n_changed: int) -> float:
    """One tail of the sign test. Double it for a direction that was not predicted."""
    return float(bdtr(min(n_increased, n_changed - n_increased), n_changed, 0.5))
