"""A study's report: the analyses that its design calls for."""

from percat.analysis.data.cohort import Cohort
from percat.analysis.data.coordinates import with_coordinates
from percat.analysis.data.session_files import Selection
from percat.analysis.papers.nosofsky1991.report import add_recognition, add_roc
from percat.analysis.papers.nosofsky1991.results import RecognitionResults
from percat.analysis.papers.nosofsky1991.samples import samples_of
from percat.analysis.papers.stewart2002.report import add_critical_item, add_gradients
from percat.analysis.reports.individuals import add_individual_fits
from percat.analysis.reports.learning import add_learners, add_learning
from percat.analysis.reports.participants import add_participants, add_timing
from percat.analysis.reports.report import Report
from percat.analysis.reports.scaling import add_ratings
from percat.errors import PercatError
from percat.records import design_versions
from percat.study.drawn import CRITICAL
from percat.tables import Source


def study_report(
    selection: Selection, coordinates: "Source | None" = None, *, everyone: bool = False
) -> Report:
    """The design decides which sections there are. No study is known by its name."""
    record = selection.sessions[0].record
    report = Report(
        record.design.title or record.study,
        source=f"Study {record.study}. {record.design.citation}",
        mark="" if record.kind == "real" else record.kind,
    )
    included = [session for session in selection.sessions if not session.left_out]
    if coordinates is not None:
        included = with_coordinates(included, coordinates)
    cohort = Cohort.of(included)
    left_out = [session for session in selection.sessions if session.left_out]
    add_participants(report, cohort, left_out, selection.others)
    if not cohort.sessions:
        report.cannot("any result", "No session is complete yet.")
        return report
    if len(set(design_versions([session.record for session in included]))) > 1:
        report.say("Several versions of the study file are pooled here, as --pool asked.")
    if coordinates is not None:
        report.say("The models use the coordinates that were given, in place of the study's own.")
    add_learning(report, cohort)
    trials = cohort.trials
    if (trials["role"] == CRITICAL).any():
        add_critical_item(report, cohort)
    if trials["set"].notna().any():
        add_gradients(report, cohort)
    add_ratings(report, cohort)
    if not ((trials["recognition"] != "").any() and _add_recognition(report, cohort)):
        add_individual_fits(report, cohort, everyone=everyone)
    add_timing(report, cohort)
    return report


def _add_recognition(report: Report, cohort: Cohort) -> bool:
    """Whether the joint model could be fitted."""
    try:
        samples = samples_of(cohort, add_learners(report, cohort))
    except PercatError as error:
        report.cannot("the joint model of classification and recognition", error)
        samples = []
    if samples:
        add_recognition(report, RecognitionResults(samples, cohort.design), report.heading)
    add_roc(report, cohort.trials)
    return bool(samples)
