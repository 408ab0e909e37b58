"""Fit models to anyone's categorization data."""

from collections.abc import Mapping, Sequence
from typing import Any

from percat.analysis.arrays import Array
from percat.analysis.data.rows import Wanted
from percat.analysis.data.trials import Request, Trials, read_trials
from percat.analysis.fitting import Settings
from percat.analysis.inference.bootstrap import bootstrap_intervals
from percat.analysis.inference.comparison import Comparison, candidates
from percat.analysis.inference.profile import profile_intervals
from percat.analysis.inference.validation import cross_validate
from percat.analysis.models import Model, model_named
from percat.analysis.reports import models as sections
from percat.analysis.reports.report import Report, Results
from percat.analysis.statistics import apa
from percat.commands import PathLike, several
from percat.errors import PercatError
from percat.output import output_folder
from percat.parallel import Workers
from percat.tables import Source


def fit(
    data: "Source | Sequence[Source]",
    model: str | Model | Sequence[str | Model],
    *,
    stimuli: "Source | None" = None,
    dims: str | Sequence[str] = (),
    by: str | Sequence[str] = (),
    set: Mapping[str, float | str] | None = None,
    vary: Mapping[str, str | Sequence[str]] | None = None,
    lapse: bool = False,
    columns: Mapping[str, str] | None = None,
    where: Mapping[str, Wanted] | None = None,
    responses: Mapping[str, str] | None = None,
    categories: str | Sequence[str] = (),
    intervals: str | None = None,
    level: float = 0.95,
    replicates: int = 1000,
    folds: int | None = None,
    predictions: bool = False,
    plot_all: bool = False,
    starts: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    out: PathLike | None = None,
) -> Results:
    """Fit one or more models by maximum likelihood. docs/fitting.md explains each option.

    Parameters
    ----------
    data
        A DataFrame, a file, a folder, or a list of them, with a row for each trial or count.
    by
        One fit for each value of these columns. By default all rows are pooled.
    set
        Fixes parameters, as in `{"r": 1}`, or frees them, as in `{"gamma": "free"}`.
    vary
        Lets parameters differ by a column within a fit, as in `{"c": "condition"}`.
    columns
        The data's own header for a role, as in `{"response": "key_resp.keys"}`.
    where
        Keeps rows with these values. A name that ends in ! drops them instead.

    Examples
    --------
    >>> import pandas as pd
    >>> counts = pd.DataFrame({"response": ["A", "B"], "count": [30, 10]})
    >>> float(fit(counts, "guessing")["fits"].loc[0, "bias_A"].round(3))
    0.75
    """
    if intervals not in (None, "profile", "bootstrap") or not 0.5 <= level < 1:
        raise PercatError("Use --intervals profile or bootstrap, and a --level such as 0.95.")
    models, pool = [model_named(own) for own in several(model)], Workers(workers, scheduler)
    varied = {name: several(own) for name, own in (vary or {}).items()}
    settings = Settings(({"lapse": "free"} if lapse else {}) | dict(set or {}), varied)
    request = Request(
        stimuli,
        several(dims),
        several(by),
        list(dict.fromkeys(column for own in varied.values() for column in own)),
        columns or {},
        where or {},
        responses or {},
        several(categories),
    )
    folder = output_folder(out)
    trials = read_trials(data, request)
    grouped = trials.grouped()
    comparison = Comparison(grouped, candidates(models, settings, grouped), starts, seed)

    more: dict[str, dict[str, Any]] = {name: {} for name in comparison.fits}
    for name, scores in (
        cross_validate(comparison, folds, seed).items() if folds is not None else ()
    ):
        more[name]["cv_neg_log_likelihood"] = scores
    for name, fits in comparison.fits.items() if intervals else ():
        limits: Array = (
            profile_intervals(fits, level)
            if intervals == "profile"
            else bootstrap_intervals(
                fits, trials.people, trials.members, level, replicates, seed, pool
            )
        )
        for slot in fits.layout.free:
            more[name][f"lower_{fits.layout.names[slot]}"] = limits[0, :, slot]
            more[name][f"upper_{fits.layout.names[slot]}"] = limits[1, :, slot]

    report = Report(f"Fits of {', '.join(comparison.fits)}", mark=trials.mark)
    _add_data(report, trials, comparison)
    report.heading("Fits")
    if intervals:
        report.say(f"The lower and upper limits are {100 * level:g}% {intervals} intervals.")
    sections.add_fits(report, comparison, trials.labels, more)
    if predictions:
        report.keep("predictions", sections.predictions(comparison, trials.labels))
    if folder:
        sections.add_pictures(report, comparison, everyone=plot_all)
    chosen = {
        "models": list(comparison.fits),
        "by": request.by,
        "set": settings.values,
        "vary": varied,
    }
    methods = {
        "intervals": intervals,
        "level": level,
        "folds": folds,
        "starts": starts,
        "seed": seed,
    }
    return report.finish(folder, chosen | methods | {"dims": list(grouped.space.dimensions)})


def _add_data(report: Report, trials: Trials, comparison: Comparison) -> None:
    space, n_trials = comparison.data.space, next(iter(comparison.fits.values())).n_trials.sum()
    report.heading("Data")
    report.say(
        f"Every model is scored on the same {apa.counted(n_trials, 'trial')}, from "
        f"{apa.counted(len({*trials.people.groups}), 'participant')}, "
        + (
            f"fitted by {' and '.join(trials.labels.columns)}."
            if trials.labels.shape[1]
            else "pooled."
        ),
        f"The categories are {', '.join(space.categories)}.",
        f"The dimensions are {', '.join(space.dimensions)}." * bool(space.dimensions),
        "" if trials.median_rt is None else f"The median response time is {trials.median_rt:.6g}.",
        "Pooled trials are treated as independent, so if people differ the standard errors are too "
        "small. Bootstrap intervals resample people." * any(len(own) > 1 for own in trials.members),
    )
    sections.add_left_out(report, trials.left_out)
