"""Send model-driven participants through a study."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import count, islice
from pathlib import Path

import numpy as np

from percat.analysis.models import Model
from percat.analysis.simulation.person import SimulatedPerson
from percat.analysis.simulation.population import Population
from percat.commands import DATA, PathLike
from percat.errors import PercatError
from percat.experiment.assignment import least_filled
from percat.experiment.enrolment import StudyRun, filled_cells
from percat.experiment.plan import Screen, Trial
from percat.experiment.recorder import Recorder
from percat.experiment.unattended import play
from percat.study import load_study

MAX_PARTICIPANTS = 100_000


def simulate(
    study: PathLike,
    n: int,
    *,
    model: str | Model | None = None,
    set: Mapping[str, float | str] | None = None,
    seed: int = 0,
    data: PathLike = DATA,
) -> list[Path]:
    """Add `n` simulated sessions to a data folder, and return their CSVs.

    `set` gives parameters, such as `{"c": 2, "strength@HF7": 3}`. The same seed gives the same
    trials, and a second call adds new people rather than copies of the first.
    """
    if not 1 <= n <= MAX_PARTICIPANTS or seed < 0:
        raise PercatError(f"Use -n from 1 to {MAX_PARTICIPANTS:,}, and a seed of 0 or more.")
    loaded = load_study(study)
    population = Population(loaded, model, set or {})
    # A wrong setting should be refused before anything is written.
    SimulatedPerson(
        population, loaded.cells[0], loaded.cells[0].stimuli(0), np.random.default_rng(0)
    )
    study_run, paths = StudyRun(loaded, "simulated", "simulated"), []
    with Recorder(data) as recorder:
        earlier = recorder.ledger.count_sessions(loaded.name, "simulated")
        for number in islice(count(earlier + 1), n):
            rng = np.random.default_rng([seed, number])
            own_seed = int(rng.integers(2**48))
            cell = least_filled(
                loaded.cells, loaded.cells, filled_cells(recorder.ledger, study_run), own_seed
            )
            person = SimulatedPerson(population, cell, cell.stimuli(own_seed), rng)
            own = replace(
                study_run, pinned=cell.levels, seed=own_seed, simulation=person.parameters
            )
            session = recorder.open(own, f"simulated{number:03}", {})
            paths.append(recorder.files.path(play(recorder, session, partial(_answer, person))))
    return paths


def _answer(person: SimulatedPerson, trial: Trial, screen: Screen) -> tuple[str, float]:
    part, show, points = trial.part, trial.show, len(screen.choices)
    if screen.question == "ready":
        value = screen.choices[0].value
    elif screen.question == "confidence":
        value = str(person.confidence(points))
    elif screen.question == "recognition":
        value = person.recognize(part, show[0])
    elif len(show) == 2:
        value = str(person.rate(part, show, points))
    else:
        value = person.classify(part, show[0], learning=trial.phase != "transfer")
    return value, person.rt_ms()
