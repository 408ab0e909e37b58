"""Write a study's stimuli as files."""

import hashlib
import io
from collections.abc import Iterator, Mapping
from itertools import combinations
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from percat.commands import PathLike
from percat.output import OutputFolder
from percat.plotting import COLORS, MARKERS, house_style, panels, save
from percat.stimuli import extent_mm
from percat.stimuli.painting import MM_PER_INCH, Painter
from percat.stimuli.sheets import contact_sheet
from percat.study import Cell, Part, StimulusSet, load_study
from percat.study.items import shapes_of
from percat.tables import csv_bytes

PNG_DPI = 300
_MARGIN_MM = 2.0
_MOST_LABELS = 60


def export_stimuli(
    study: PathLike,
    *,
    out: PathLike,
    seed: int = 0,
    cell: Mapping[str, str] | None = None,
    sheets_only: bool = False,
) -> list[Path]:
    """Write SVG and PNG files, a true-size contact sheet, a table and a plot of the categories.

    Each different set of stimuli gets a subfolder. Stimuli that are drawn for each participant
    are those of the participant with this `seed`, which a session's JSON gives.
    """
    loaded = load_study(study)
    sets = _distinct_sets(loaded.cells_with(cell or {}), seed)
    paths = []
    with OutputFolder(out) as folder, house_style():
        for name, (own, part, stimuli) in sets.items():
            display = own.design.display
            painter = Painter(loaded.images, display.ink, display.background)
            title = f"{loaded.name} {name}".strip()
            for file, content in _files(title, part, stimuli, painter, sheets_only=sheets_only):
                paths.append(folder.write(f"{name}/{file}".lstrip("/"), content))
    return paths


def _distinct_sets(cells: list[Cell], seed: int) -> dict[str, tuple[Cell, Part, StimulusSet]]:
    """Named by the part, and by those factors that change its stimuli."""
    looks: dict[str, dict[tuple[str, ...], object]] = {}
    found = []
    for cell in cells:
        stimuli = cell.stimuli(seed)
        for part in cell.design.parts:
            look = [
                (i.name, i.category, shapes_of(part.stimuli, i)) for i in stimuli[part.name].items
            ]
            looks.setdefault(part.name, {})[tuple(cell.levels.values())] = look
            found.append((cell, part, stimuli[part.name]))
    sets: dict[str, tuple[Cell, Part, StimulusSet]] = {}
    for cell, part, own in found:
        others, levels = looks[part.name], tuple(cell.levels.values())
        words = [part.name] if len(looks) > 1 else []
        for i, level in enumerate(levels):
            neighbours = (o for o in others if o[:i] + o[i + 1 :] == levels[:i] + levels[i + 1 :])
            words += [level] * any(others[other] != others[levels] for other in neighbours)
        sets.setdefault("-".join(words), (cell, part, own))
    return sets


def _files(
    title: str, part: Part, stimuli: StimulusSet, painter: Painter, *, sheets_only: bool
) -> Iterator[tuple[str, bytes]]:
    items, names = stimuli.items, stimuli.value_names
    drawings = [shapes_of(part.stimuli, item) for item in items]
    rows = [
        [i.name, *(i.values[n] for n in names), i.category * bool(i.frequency), i.role, i.set]
        for i in items
    ]
    yield "stimuli.csv", csv_bytes([["stimulus", *names, "category", "role", "set"], *rows])
    labels = [f"{i.name} ({i.category})" if i.frequency else i.name for i in items]
    pages, size_mm = contact_sheet(title, dict(zip(labels, drawings, strict=True)))
    # The digest tells whether a stored sheet is current, whichever Matplotlib wrote it.
    yield "sheet.pdf", painter.pdf(pages, size_mm, hashlib.sha256(repr(pages).encode()).hexdigest())
    if sheets_only:
        return
    if stimuli.space:
        figure = _structure(part, stimuli)
        yield "structure.pdf", _saved(figure, "pdf")
        yield "structure.png", _saved(figure, "png")
    for item, shapes in zip(items, drawings, strict=True):
        width_mm, height_mm = (side + 2 * _MARGIN_MM for side in extent_mm(shapes))
        yield f"svg/{item.name}.svg", _saved(painter.figure(shapes, width_mm, height_mm), "svg")
        png = io.BytesIO()
        bitmap = painter.bitmap(shapes, PNG_DPI / MM_PER_INCH, _MARGIN_MM).convert("RGB")
        bitmap.save(png, "PNG", dpi=(PNG_DPI, PNG_DPI), compress_level=2)
        yield f"png/{item.name}.png", png.getvalue()


def _saved(figure: Figure, kind: str) -> bytes:
    content = io.BytesIO()
    save(figure, content, kind)
    return content.getvalue()


def _structure(part: Part, stimuli: StimulusSet) -> Figure:
    """Each pair of the models' dimensions, or the one dimension along a line."""
    columns = list(stimuli.space.items())
    pairs = list(combinations(columns[:4], 2)) or [(columns[0], ("", ""))]
    figure, all_axes = panels(len(pairs), square=len(columns) > 1)
    groups = [*part.categories, ""]
    for axes, ((x_name, x), (y_name, y)) in zip(all_axes, pairs, strict=True):
        for i, group in enumerate(groups):
            members = [
                item for item in stimuli.items if item.category * bool(item.frequency) == group
            ]
            points = [(item.values[x], item.values[y] if y else -i) for item in members]
            color, marker = (COLORS[i % 8], MARKERS[i % 8]) if group else ("0.55", "+")
            if points:
                axes.plot(*np.transpose(points), marker, color=color, label=group or "untrained")
            for item, point in zip(members, points, strict=True):
                if y and len(stimuli.items) <= _MOST_LABELS and group:
                    axes.annotate(item.name, point, (3, 2), textcoords="offset points", size=5)
        axes.set(xlabel=x_name.replace("_", " "), ylabel=y_name.replace("_", " "))
        axes.margins(0.1)
        if not y:
            axes.set_yticks([])
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure
