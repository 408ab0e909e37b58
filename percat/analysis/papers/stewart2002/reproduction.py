"""Stewart and Chater (2002): the models' predictions, and the claims made about them.

The paper prints no raw data, so nothing here is a participant's response.
"""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from percat.analysis.data.structure import structure_of
from percat.analysis.papers.stewart2002.claims import NEGLIGIBLE, claims
from percat.analysis.papers.stewart2002.gradients import as_lopsided, more_than_chance
from percat.analysis.papers.stewart2002.predictions import (
    BASE,
    CATEGORIES,
    CIRCLE,
    EXPANDED,
    FIGURE_2,
    FIGURE_5,
    PROTOTYPE,
    WIDER,
    dot_cell,
    dots,
    p_high,
    predictions,
    shape_sets,
)
from percat.analysis.reports import charts
from percat.analysis.reports.report import Report


def _add_figures(report: Report) -> None:
    angles = np.linspace(-20, 110, 131)
    circle = dots(0).asking(angles[:, None])
    for name, models in FIGURE_2.items():
        curves = [
            pd.DataFrame(
                {
                    "model": name,
                    "setting": label,
                    "angle": angles,
                    "p_high": p_high(circle, model, values, CIRCLE),
                }
            )
            for label, model, values in models
        ]
        report.keep("figure2", table := pd.concat(curves))
        at_critical = ", ".join(f"{p:.3f}" for p in table.loc[table["angle"] == 45, "p_high"])
        report.figure(
            f"figure2_{name}",
            partial(
                charts.lines,
                table,
                "angle",
                "p_high",
                ("Angle of the dot (degrees)", "P(high)"),
                series="setting",
                panel="model",
                markers=False,
                level=0.5,
            ),
            "The paper's Figure 2, for one drawn set. At the critical item, 45°, the "
            f"probabilities are {at_critical}.",
        )
    sizes, curves = np.arange(200.0, 265), []
    for (part, position), letters in {
        (WIDER, "absolute"): "AB",
        (WIDER, "relative"): "CD",
        (EXPANDED, "absolute"): "EF",
    }.items():
        for letter, name in zip(letters, ("normal-grt", "gcm-gaussian"), strict=True):
            for compared in (BASE, part):
                structure = structure_of(shape_sets()[compared], CATEGORIES)
                # The low category's nearest exemplar is its furthest along the diagonal.
                origin = structure.exemplars[structure.categories == 0].mean(axis=1).max() * (
                    position == "relative"
                )
                p = p_high(structure.asking(np.column_stack([sizes, sizes])), *FIGURE_5[name])
                panel = f"{letter}: {name}, {position} position"
                curves.append(
                    pd.DataFrame(
                        {
                            "panel": panel,
                            "structure": compared,
                            "position": sizes - origin,
                            "p_high": p,
                        }
                    )
                )
    report.keep("figure5", table := pd.concat(curves))
    report.figure(
        "figure5",
        partial(
            charts.lines,
            table,
            "position",
            "p_high",
            ("Height and width (pixels)", "P(high)"),
            series="structure",
            panel="panel",
            markers=False,
            columns=2,
        ),
        "The paper's Figure 5. The models agree by absolute position and disagree by relative "
        "position, which is measured from the low category's nearest exemplar.",
    )


def _printed_statistics() -> pd.DataFrame:
    """What follows from the printed counts, and from Table 1's rounded means and SEs (n = 16)."""
    means, errors = np.array([[0.37, 0.74], [0.25, 0.51]]), np.array([[0.09, 0.07], [0.06, 0.08]])
    contrasts = np.array([[-1, 1, -1, 1], [1, 1, -1, -1], [1, -1, -1, 1]])
    f = (contrasts @ means.ravel()) ** 2 / (errors**2).sum()
    t = np.abs(means - 0.5) / errors
    rows = [
        ("P(13 or more of 32 significant)", "1.72e-09", more_than_chance(13, 32)),
        ("P(19 or more of 32 significant)", "3.52e-17", more_than_chance(19, 32)),
        ("P(8 or fewer of 32 increase)", "0.0035", as_lopsided(8, 32)),
        *zip(
            ("F, presentation", "F, hint", "F, interaction"),
            ("18.56", "5.96", "0.52"),
            f,
            strict=True,
        ),
        ("t against .5, sequential with hint", "7.31", t[0, 0]),
        ("t against .5, sequential without", "13.17", t[1, 0]),
        ("t against .5, simultaneous with hint", "3.61", t[0, 1]),
        ("t against .5, simultaneous without", "0.13", t[1, 1]),
    ]
    return pd.DataFrame(
        [(a, b, f"{c:.3g}") for a, b, c in rows], columns=["statistic", "printed", "recomputed"]
    )


def reproduce() -> Report:
    report = Report(
        "Stewart and Chater (2002): the models' predictions",
        source=dot_cell().design.citation,
        banner="The paper prints no raw data. Every curve here is a model's prediction for "
        "reconstructed stimuli, and none is a participant's response.",
    )
    report.heading("Predictions")
    _add_figures(report)
    report.keep("predictions", predictions(FIGURE_5))
    report.keep("prototype_predictions", predictions({"prototype": PROTOTYPE}))
    report.heading("Claims")
    table = claims()
    report.keep("claims", table)
    table["verdict"] = np.where(table["holds"], "holds: ", "DOES NOT HOLD: ") + table["evidence"]
    circles, shapes = table[table["space"] == "angle"], table[table["space"] != "angle"]
    report.table(
        "",
        circles[["claim", "verdict"]],
        "Experiment 1, over stimulus sets drawn as for participants.",
    )
    wide = shapes.pivot_table(
        "verdict", "claim", "space", aggfunc="first", sort=False
    ).reset_index()
    report.table(
        "",
        wide,
        "Experiments 2 and 3. The paper's claims are for height and width, and of the other spaces "
        "it claims only the first row. There each dimension is scaled to the spread that it has in "
        f"pixels. Gradients coincide if they differ by less than {NEGLIGIBLE}.",
    )
    report.heading("Printed statistics")
    caption = (
        "Recomputed from the printed counts and from Table 1, whose means and SEs are rounded."
    )
    report.table("printed_statistics", _printed_statistics(), caption)
    report.heading("Differences from print")
    causes = pd.read_csv(Path(__file__).with_name("differences.csv"))
    report.table("differences_from_print", causes, "Each difference, and its cause.")
    return report
