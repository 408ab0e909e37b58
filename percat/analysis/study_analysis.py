"""A study's analyses: those that any study gets, and those of the paper that it declares."""

from dataclasses import replace

from percat.analysis.behaviour.learning import learning
from percat.analysis.behaviour.participants import participants
from percat.analysis.behaviour.recognition import roc
from percat.analysis.behaviour.timeouts import with_timeouts
from percat.analysis.behaviour.timing import timing
from percat.analysis.data.coordinates import Coordinates
from percat.analysis.data.from_sessions import session_trials
from percat.analysis.data.inclusion import POOLED, Cohort
from percat.analysis.data.session_table import as_saved
from percat.analysis.data.trials import NONE, Trials
from percat.analysis.inference.individuals import fit_individuals
from percat.analysis.papers.nosofsky1991 import analysis as nosofsky1991
from percat.analysis.papers.stewart2002 import analysis as stewart2002
from percat.analysis.rating_analysis import analyse_ratings
from percat.analysis.reports.learning import add_learning
from percat.analysis.reports.models import add_individual_fits
from percat.analysis.reports.participants import add_participants, add_timing
from percat.analysis.reports.recognition import add_roc
from percat.analysis.reports.report import Report
from percat.errors import PercatError
from percat.names import headers_beside

# Each adds its paper's Results to a report, and analyses any ratings in that paper's way.
PAPERS = {"nosofsky1991": nosofsky1991.analyse, "stewart2002": stewart2002.analyse}


def analyse_study(cohort: Cohort, coordinates: Coordinates | None, *, maps: str) -> Report:
    """`maps` says whose responses to draw: "none", "sample" or "all"."""
    design, study = cohort.design, cohort.record.study
    source = f"Study {study}. {design.citation}"
    report = Report(design.title or study, source=source, mark=cohort.mark)
    if not cohort.included:
        add_participants(report, participants(cohort, None))
        report.cannot("any result", "No session is complete yet.")
        return report
    if coordinates is not None:
        cohort = coordinates.applied_to(cohort)
    trials = session_trials(cohort)
    factors = [*design.factors, *design.counterbalance]
    headers = headers_beside(["scored"], trials.table.columns, "dimension")
    headers |= headers_beside(["scored"], factors, "factor")
    saved = as_saved(trials.table).rename(columns=headers).assign(scored=trials.scored)
    trials = replace(trials, table=with_timeouts(trials.table))
    add_participants(report, participants(cohort, trials.table))
    report.keep("trials", saved)
    if cohort.version == POOLED:
        report.say("Several versions of the study file are pooled here, as --pool asked.")
    if coordinates is not None:
        report.say("The models use the coordinates that were given, in place of the study's own.")

    trials = trials.with_conditions()
    if curves := learning(cohort, trials.table):
        add_learning(report, curves)
    PAPERS.get(design.analysis.paper, analyse_ratings)(report, cohort, trials)
    if (trials.table["recognition"] != "").any():
        add_roc(report, roc(trials.table))
    # A paper's own fits to the transfer trials take the place of these.
    if "fits" not in report.tables and (trials.stimulus_of_trial[trials.scored] != NONE).any():
        _fit_individuals(report, trials, maps)
    add_timing(report, timing(trials.table))
    return report


def _fit_individuals(report: Report, trials: Trials, maps: str) -> None:
    report.heading("Models of each participant")
    try:
        add_individual_fits(report, fit_individuals(trials, maps=maps))
    except PercatError as error:
        report.cannot("the models", error)
