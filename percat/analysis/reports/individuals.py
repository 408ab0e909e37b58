"""Models fitted to each participant of a study, since averaging favours the exemplar model."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from percat.analysis.data.cohort import Cohort
from percat.analysis.data.counts import Condition, Counts, Tally
from percat.analysis.data.structure import CategoryStructure, Space, structure_of
from percat.analysis.fitting import Settings
from percat.analysis.inference.comparison import Candidate, Comparison
from percat.analysis.models import MODELS
from percat.analysis.reports.models import add_fits, add_pictures
from percat.analysis.reports.report import Report
from percat.analysis.simulation.population import vary_by_part
from percat.errors import PercatError

USUAL = ("gcm", "normal-grt", "prototype", "mixture", "linear", "guessing")
# With fewer trials than this a person, only models of one parameter are worth fitting.
_FEW_TRIALS = 30


def person_by_person(cohort: Cohort, trials: pd.DataFrame) -> Counts:
    """A group for each participant, and a condition for each part."""
    people = list(trials["participant"].unique())
    answers: dict[tuple[str, str], Counter[tuple[str, str]]] = defaultdict(Counter)
    columns = (trials[name].tolist() for name in ("participant", "part", "stimulus", "response"))
    for name, part, stimulus, response in zip(*columns, strict=True):
        answers[name, part][stimulus, response] += 1
    tallies: dict[str, dict[str, Tally]] = {part: {} for part in sorted(trials["part"].unique())}
    structures: dict[str, CategoryStructure] = {}
    shapes = set()
    for (name, part), own in answers.items():
        record = cohort.sessions[name].record
        stimuli = record.stimuli[part]
        categories = next(tuple(p.categories) for p in record.design.parts if p.name == part)
        shapes.add((tuple(stimuli.space), categories))
        structure = structure_of(stimuli, categories)
        # People who met the same stimuli share a structure, and are fitted together.
        structure = structures.setdefault(
            repr([np.asarray(a).tolist() for a in vars(structure).values()]), structure
        )
        counts = np.zeros((len(structure.names), len(categories)))
        row = {stimulus: i for i, stimulus in enumerate(structure.names)}
        for (stimulus, response), n in own.items():
            counts[row[stimulus], categories.index(response)] = n
        tallies[part][name] = Tally(structure, counts)
    if len(shapes) > 1:
        raise PercatError("The parts differ in their dimensions or categories. Use `percat fit`.")
    space = Space.of(list(stimuli.space), categories, list(structures.values()), stimuli.periods)
    conditions = [
        Condition(
            [[own[name]] if name in own else [] for name in people],
            {"part": part} if len(tallies) > 1 else {},
        )
        for part, own in tallies.items()
    ]
    return Counts(space, people, conditions)


def add_individual_fits(report: Report, cohort: Cohort, *, everyone: bool) -> None:
    answered = cohort.trials[cohort.trials["response"] != ""]
    phase = "transfer" if (answered["phase"] == "transfer").any() else "training"
    trials = answered[answered["phase"] == phase]
    if trials.empty:
        return
    report.heading("Models of each participant")
    try:
        data = person_by_person(cohort, trials)
    except PercatError as error:
        report.cannot("the models", error)
        return
    few = len(trials) / len(data.groups) < _FEW_TRIALS
    report.say(
        f"Each model is fitted to each person's {phase} trials, since fits to averaged data favour "
        "the exemplar model.",
        "These models do not learn, so early trials fit poorly." * (phase == "training"),
        f"With only {len(trials) / len(data.groups):.0f} trials a person, bias is fixed, and the "
        "models are not ranked: the winner would be whichever bends most easily." * few,
    )
    models = _usable(report, data, USUAL[:3] if few and data.space.dimensions else USUAL, few=few)
    if models:
        comparison = Comparison(data, models)
        labels = (
            cohort.people.set_index("participant")
            .loc[list(data.groups), ["condition"]]
            .reset_index()
        )
        add_fits(report, comparison, labels, rank=not few)
        add_pictures(report, comparison, everyone=everyone)


def _usable(report: Report, data: Counts, names: Sequence[str], *, few: bool) -> list[Candidate]:
    usable = []
    for model in (MODELS[name] for name in names):
        try:
            if model.needs_coordinates and not data.space.dimensions:
                raise PercatError("The stimuli have no coordinates. Set stimuli.dimensions.")
            parameters = {parameter.name for parameter in model.parameters(data.space)}
            values = {"bias": "equal"} if few and "bias" in parameters else {}
            candidate = Candidate(
                model, Settings(values, vary_by_part(model, data.space, len(data.conditions)))
            )
            Comparison(data.take([0]), [candidate], n_starts=1)
        except PercatError as error:
            report.cannot(f"the {model.name} model", error)
        else:
            usable.append(candidate)
    return usable
