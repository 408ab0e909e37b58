"""Can a design tell models apart, and with how many people?"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from percat.analysis.arrays import Array, Index
from percat.analysis.data.counts import Condition, Counts, Tally
from percat.analysis.data.structure import CLASSIFICATION, RECOGNITION
from percat.analysis.fitting import Layout, Settings, predict
from percat.analysis.inference.comparison import Candidate, Comparison
from percat.analysis.models import Model, model_named
from percat.analysis.models.parameter import names_of
from percat.analysis.simulation.population import Chosen, Population, sorts
from percat.analysis.statistics.selection import select_model
from percat.analysis.statistics.tests import correlation
from percat.errors import PercatError, suggest
from percat.parallel import Workers
from percat.study import Part, StimulusSet, Study

# A study counts as identifying a model when its protected exceedance probability passes this.
DECISIVE = 0.95
N_STUDIES = 200
_TASK_PEOPLE = 100


@dataclass(frozen=True)
class Recovery:
    """`people` has a row for each simulated person and fitted model."""

    people: pd.DataFrame
    parameters: pd.DataFrame
    models: Sequence[str]

    def _bic(self, truth: str) -> Array:
        own = self.people[self.people["true_model"] == truth]
        return own.pivot(index="person", columns="model", values="bic")[list(self.models)].to_numpy(
            float
        )

    def confusion(self) -> pd.DataFrame:
        """The share of each true model's people that each model fits best, by BIC."""
        wins = [
            np.bincount(self._bic(m).argmin(axis=1), minlength=len(self.models))
            for m in self.models
        ]
        table = pd.DataFrame(
            np.array(wins) / np.sum(wins, axis=1, keepdims=True), columns=list(self.models)
        )
        table.insert(0, "true_model", list(self.models))
        return table

    def parameter_recovery(self) -> pd.DataFrame:
        rows = []
        for (model, name), own in self.parameters.dropna(subset="estimate").groupby(
            ["model", "parameter"], sort=False
        ):
            error = own["estimate"] - own["true"]
            rows.append(
                {
                    "model": model,
                    "parameter": name,
                    "median_true": own["true"].median(),
                    "median_error": error.median(),
                    "median_absolute_error": error.abs().median(),
                    "rank_correlation": correlation(own["true"].rank(), own["estimate"].rank()),
                    "share_flagged": own["flagged"].mean(),
                }
            )
        return pd.DataFrame(rows)

    def power(self, sizes: Sequence[int], seed: int) -> pd.DataFrame:
        """How often a study of each size, drawn from the simulated people, picks each model."""
        rng, rows = np.random.default_rng(seed), []
        for i, truth in enumerate(self.models):
            evidence = -self._bic(truth) / 2
            for size in sizes:
                studies = evidence[rng.integers(len(evidence), size=(N_STUDIES, size))]
                decided = select_model(studies).protected_exceedance > DECISIVE
                power = decided[:, i].mean()
                rows.append((truth, size, power, decided.any(axis=1).mean() - power))
        return pd.DataFrame(rows, columns=["true_model", "participants", "power", "wrong_model"])


def recover(
    study: Study,
    models: Sequence[str | Model],
    chosen: Chosen,
    n_people: int,
    spread: float,
    seed: int,
    workers: Workers,
) -> Recovery:
    """Simulate people under each model, and fit every model to each of them."""
    populations = _populations(
        study, list({m.name: m for m in map(model_named, models)}.values()), chosen
    )
    tasks = [
        (populations, i, range(start, min(start + _TASK_PEOPLE, n_people)), spread, seed)
        for i in range(len(populations))
        for start in range(0, n_people, _TASK_PEOPLE)
    ]
    people, parameters = zip(
        *workers.map(_simulate_and_fit, tasks, "Simulating and fitting"), strict=True
    )
    names = [population.model.name for population in populations]
    return Recovery(
        pd.concat(people, ignore_index=True), pd.concat(parameters, ignore_index=True), names
    )


def _populations(study: Study, models: Sequence[Model], chosen: Chosen) -> list[Population]:
    # All models must be scored on the same trials, so recognition counts only if all explain it.
    recognition = all(
        model.name in ("context", "prototype") or RECOGNITION in model.tasks for model in models
    )
    populations, known = [], set()
    for model in models:
        plain = Population(study, model, {}, recognition=recognition)
        if not plain.sorts:
            raise PercatError(f"{study.name} has no categorization trials to recover models from.")
        names = {"lapse", *model.options, *names_of(plain.model.parameters(plain.space))}
        own = {key: value for key, value in chosen.items() if key.split("@")[0] in names}
        populations.append(Population(study, model, own, recognition=recognition))
        known |= names
    for name in {key.split("@")[0] for key in chosen} - known:
        raise PercatError(f"No model here has a parameter {name}. {suggest(name, sorted(known))}")
    return populations


def _candidate(population: Population) -> Candidate:
    """What is fixed by default stays fixed at the value set. Other settings only move the truth."""
    parameters = names_of(population.model.parameters(population.space))
    values = {
        key: value
        for key, value in population.chosen.items()
        if key == "lapse" or ("@" not in key and not parameters[key].free)
    }
    return Candidate(population.model, Settings(values, population.by_part(population.model)))


def _individual(layout: Layout, spread: float, rng: np.random.Generator) -> Array:
    """One person's values, scattered about the population's on each parameter that is fitted."""
    values, steepness = layout.base.copy(), rng.lognormal(0, spread)
    for vector in dict.fromkeys(
        (s.start, s.stop) for condition in layout.conditions for s in condition.values()
    ):
        own, parameter = values[slice(*vector)], layout.slots[vector[0]].parameter
        if not parameter.free:
            continue
        if parameter.scale != "real":
            own *= rng.lognormal(0, spread, len(own))
            own[:] = (
                own / own.sum() if parameter.scale == "simplex" else own.clip(*parameter.bounds)
            )
        elif layout.model.needs_exemplars:
            own += rng.normal(0, spread / 2, len(own)) * np.subtract(*parameter.starts)
        else:
            # A bound's coefficients only make sense together, so they keep their proportions.
            own *= steepness
            own += rng.normal(0, spread, len(own)) * (parameter.name == "intercept")
            own[:] = own.clip(*parameter.bounds)
    return values


def _presentations(part: Part, stimuli: StimulusSet, task: str) -> Index:
    """How often each stimulus is asked about: in transfer or, if there is none, in training."""
    phases = [p for p in part.phases if p.name == "transfer"] or [
        p for p in part.phases if not (p.pairs or p.together_ms)
    ]
    counts = dict.fromkeys((item.name for item in stimuli.items), 0)
    for phase in phases:
        for item in stimuli.shown_in(phase) if task == CLASSIFICATION or phase.recognition else ():
            counts[item.name] += phase.blocks
    return np.array(list(counts.values()))


def _simulate_and_fit(
    populations: Sequence[Population], index: int, people: range, spread: float, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    population = populations[index]
    study, name = population.study, population.model.name
    placed: dict[tuple[str, str], dict[int, Tally]] = {}
    truths = []
    for row, person in enumerate(people):
        rng = np.random.default_rng([seed, index, person])
        cell = study.cells[person % len(study.cells)]
        stimuli = cell.stimuli(int(rng.integers(2**48)))
        mind, parts = (
            population.mind(cell, stimuli),
            {p.name: p for p in filter(sorts, cell.design.parts)},
        )
        values = _individual(mind.layout, spread, rng)
        truths.append(
            (mind.layout.model, dict(zip(mind.layout.names, values.tolist(), strict=True)))
        )
        for i, condition in enumerate(mind.data.conditions):
            part, structure = condition.labels["part"], condition.tallies[0][0].structure
            p = predict(mind.layout, values[None], structure, i)[0]
            counts = rng.multinomial(_presentations(parts[part], stimuli[part], condition.task), p)
            placed.setdefault((part, condition.task), {})[row] = Tally(
                structure, counts.astype(float)
            )
    conditions = [
        Condition(
            [[tallies[row]] if row in tallies else [] for row in range(len(people))],
            {"part": part, "task": task},
        )
        for (part, task), tallies in sorted(placed.items())
    ]
    data = Counts(population.space, [str(person + 1) for person in people], conditions)
    comparison = Comparison(data, [_candidate(own) for own in populations], seed=seed)
    labels = pd.DataFrame({"true_model": name, "person": np.array(people) + 1})
    columns = [*labels, "model", "n_trials", "neg_log_likelihood", "aic", "bic", "converged"]
    fits = comparison.fits[name]
    estimates, flagged = fits.estimates, fits.at_bound | fits.undetermined
    rows = [
        (name, people[row] + 1, slot, true[slot], estimates[row, i], flagged[row, i])
        for row, (model, true) in enumerate(truths)
        # A bound on another dimension has parameters that mean something else.
        if fits.layouts[fits.variant[row]].model == model
        for i, slot in enumerate(fits.layout.names)
        if fits.layout.is_free[i] and slot in true
    ]
    parameters = pd.DataFrame(
        rows, columns=["model", "person", "parameter", "true", "estimate", "flagged"]
    )
    return comparison.table(labels)[columns], parameters
