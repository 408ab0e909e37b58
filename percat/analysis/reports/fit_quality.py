"""How well the models fit, in figures."""

from functools import partial
from typing import TYPE_CHECKING

from percat.analysis.reports import charts
from percat.analysis.reports.maps import draw_maps
from percat.analysis.reports.report import Report

if TYPE_CHECKING:
    from percat.analysis.inference.fit_quality import FitQuality

_MAPS_A_FIGURE = 12
_MAP_CAPTIONS = {
    1: "Points are the responses, and the curve is the best model.",
    2: "Points are the responses, and the background is the best model's probability, both "
    "paler where less certain. The line is its boundary.",
}


def add_fit_quality(report: Report, quality: "FitQuality") -> None:
    if not quality.estimates.empty:
        report.table("estimates", quality.estimates, "The free parameters.")
    table = quality.observed_predicted
    report.keep("observed_predicted", table)
    point = "a tenth of the range of predictions" if quality.binned else "a stimulus"
    response = "each response"
    if table["response"].nunique() == 1:
        response = f"the response {table['response'].iloc[0]}"
    report.figure(
        "observed_predicted",
        partial(
            charts.scatter,
            table,
            "predicted",
            "observed",
            ("Predicted", "Observed"),
            panel="model",
            series="response",
            columns=4,
        ),
        f"The probability of {response}, over all the fits. Each point is {point}. The nearer the "
        "points lie to the diagonal, the better a model fits.",
    )
    if quality.n_mapped and not quality.maps:
        why = "Each fit pools several sets of stimuli. Fit with --by or --vary to see them apart."
        report.cannot("maps of the responses", why)
    caption = _MAP_CAPTIONS.get(
        len(quality.dimensions),
        "Each point is a stimulus, observed against the best model's prediction.",
    )
    if quality.n_mapped < quality.n_groups:
        caption += (
            f" These are {quality.n_mapped} of {quality.n_groups:,}, evenly spaced. --plot-all "
            "draws everyone."
        )
    for start in range(0, len(quality.maps), _MAPS_A_FIGURE):
        maps = quality.maps[start : start + _MAPS_A_FIGURE]
        draw = partial(draw_maps, maps, quality.dimensions, quality.categories)
        report.figure("responses", draw, caption)
