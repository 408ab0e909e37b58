"""Collect a report's text, tables and figures, and write them out."""

import base64
import io
import json
import os
import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from jinja2 import Environment, FileSystemLoader
from markupsafe import Markup, escape

from percat.analysis.statistics import apa
from percat.errors import PercatError
from percat.names import headers_beside
from percat.output import OutputFolder
from percat.tables.frames import frame_bytes
from percat.version import __version__

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_BANNERS = {
    "simulated": "SIMULATED DATA. No person took part: a model produced every response.",
    "pilot": "PILOT DATA. These sessions were trial runs, and are not part of the study's sample.",
}
_OPEN_ROWS, _MOST_ROWS = 20, 400
_SYMBOL = re.compile(r"(?<![\w-])(t|F|p|r|M|SE|SD|N|n|z|c)(?=\(| = | &lt; | &gt; )")
_HEADERS = {
    "neg_log_likelihood": "−ln L",
    "aic": "AIC",
    "bic": "BIC",
    "sse": "SSE",
    "se": "SE",
    "best_by_aic": "best by AIC",
    "best_by_bic": "best by BIC",
    "median_rt_ms": "median RT (ms)",
    "chi_square": "χ²",
    "percent_variance": "% variance",
    "n_parameters": "parameters",
    "n_trials": "trials",
}
_DIGITS = dict.fromkeys(("neg_log_likelihood", "aic", "bic", "percent_variance"), 1) | {
    "chi_square": 2,
    "F": 2,
    "t": 2,
}


@dataclass(frozen=True)
class Results:
    """What a command found. `results["fits"]` is the table that `fits.csv` holds."""

    tables: Mapping[str, pd.DataFrame]
    settings: Mapping[str, Any]
    report: Path | None = None

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self.tables[name]

    def _overview(self) -> tuple[str, pd.DataFrame]:
        name = "fits" if "fits" in self.tables else next(iter(self.tables))
        return f"Tables: {', '.join(self.tables)}. Here is {name}:", self.tables[name]

    def __repr__(self) -> str:
        words, table = self._overview()
        return f"{words}\n{table}"

    def _repr_html_(self) -> str:
        words, table = self._overview()
        return f"<p>{escape(words)}</p>{table.to_html(max_rows=30, na_rep='')}"

    def to_json(self, path: str | os.PathLike[str]) -> None:
        tables = {
            name: table.astype(object).where(table.notna(), None).to_dict("list")
            for name, table in self.tables.items()
        }
        content = {"percat_version": __version__, "settings": self.settings, "tables": tables}
        Path(path).write_text(json.dumps(content, default=str), encoding="utf-8")

    @classmethod
    def from_json(cls, path: str | os.PathLike[str]) -> "Results":
        content = json.loads(Path(path).read_text(encoding="utf-8"))
        tables = {name: pd.DataFrame(table) for name, table in content["tables"].items()}
        return cls(tables, content["settings"])


class Report:
    """`mark`, such as "simulated", is put on the page, every figure and every table."""

    def __init__(self, title: str, *, source: str = "", mark: str = "", banner: str = "") -> None:
        self.title, self.source, self.mark = title, source, mark
        self.banner = banner or _BANNERS.get(mark, "")
        self.tables: dict[str, pd.DataFrame] = {}
        self._blocks: list[dict[str, Any]] = []
        self._numbers: Counter[str] = Counter()

    def _add(self, kind: str, text: str, **more: Any) -> None:
        self._numbers[kind] += 1
        self._blocks.append({"kind": kind, "text": text, "number": self._numbers[kind], **more})

    def heading(self, text: str) -> None:
        self._add("heading", text)

    def subheading(self, text: str) -> None:
        self._add("subheading", text)

    def say(self, *sentences: str) -> None:
        self._add("text", " ".join(filter(None, sentences)))

    def cannot(self, what: str, why: str | PercatError) -> None:
        self._add("cannot", f"Not computed: {what}. {why}")

    def link(self, text: str, href: str) -> None:
        self._add("link", text, href=href)

    def keep(self, name: str, table: pd.DataFrame) -> None:
        """Save a table without showing it. Tables of one name are stacked in one file."""
        if self.mark:
            headers = headers_beside(["data"], table.columns, "study")
            table = table.rename(columns=headers).assign(data=self.mark)
        if name in self.tables:
            table = pd.concat([self.tables[name], table], ignore_index=True)
        self.tables[name] = table

    def table(
        self,
        name: str,
        table: pd.DataFrame,
        caption: str,
        shown: pd.DataFrame | list[str] | None = None,
        *,
        fold: bool = True,
    ) -> None:
        """Save a table, unless `name` is empty, and show it, some columns, or another form."""
        if name:
            self.keep(name, table)
        frame, columns = (shown, None) if isinstance(shown, pd.DataFrame) else (table, shown)
        self._add(
            "table",
            caption,
            name=name,
            frame=frame,
            columns=columns,
            folded=fold and len(frame) > _OPEN_ROWS,
        )

    def figure(self, name: str, draw: "Callable[[], Figure]", caption: str) -> None:
        """Figures are drawn only if the report is written."""
        name = re.sub(r"[^\w-]+", "_", name)
        self._numbers[f"file {name}"] += 1
        repeat = self._numbers[f"file {name}"]
        self._add("figure", caption, name=f"{name}_{repeat}" if repeat > 1 else name, draw=draw)

    def html(self, out: OutputFolder | None = None) -> str:
        blocks = []
        for block in self._blocks:
            if block["kind"] == "table":
                blocks.append(block | _cells(block["frame"], block["columns"]))
            elif block["kind"] == "figure":
                blocks.append(block | self._drawn(block, out))
            else:
                blocks.append(block)
        environment = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
        environment.filters["italics"] = lambda text: Markup(
            _SYMBOL.sub(r"<i>\1</i>", str(escape(text)))
        )
        template = environment.get_template("report.html")
        return template.render(vars(self), blocks=blocks, saved=bool(out), version=__version__)

    def finish(
        self, out: OutputFolder | None, settings: Mapping[str, Any] | None = None
    ) -> Results:
        if out is None:
            return Results(self.tables, settings or {})
        with out:
            for name, table in self.tables.items():
                out.write(f"{name}.csv", frame_bytes(table))
            path = out.write("report.html", self.html(out).encode())
        return Results(self.tables, settings or {}, path)

    def _drawn(self, block: dict[str, Any], out: OutputFolder | None) -> dict[str, str]:
        from percat.plotting import house_style, save

        with house_style():
            figure = block["draw"]()
            if self.mark:
                figure.suptitle(
                    f"{self.mark.capitalize()} data", x=1, ha="right", size=7, color="#9a3412"
                )
            svg = io.BytesIO()
            save(figure, svg, "svg")
            if out:
                pdf = io.BytesIO()
                save(figure, pdf, "pdf")
                out.write(f"figures/{block['name']}.svg", svg.getvalue())
                out.write(f"figures/{block['name']}.pdf", pdf.getvalue())
        return {"svg": base64.b64encode(svg.getvalue()).decode()}


def _cells(frame: pd.DataFrame, names: list[str] | None) -> dict[str, Any]:
    shown = frame.head(_MOST_ROWS)[names or frame.columns]
    columns = [_texts(str(name), column) for name, column in shown.items()]
    return {
        "headers": [_HEADERS.get(name, name.replace("_", " ")) for name in map(str, shown.columns)],
        "numeric": [dtype.kind in "iuf" for dtype in shown.dtypes],
        "rows": list(zip(*columns, strict=True)),
        "total": len(frame),
    }


def _texts(name: str, column: "pd.Series[Any]") -> list[str]:
    whole = (
        column.dtype.kind == "f"
        and bool((column.dropna() % 1 == 0).all())
        and not column.max() <= 1
    )

    def text(value: object) -> str:
        if value is None or value is pd.NA or value != value:
            return ""
        if isinstance(value, bool):
            return "yes" if value else "no"
        if not isinstance(value, float):
            return str(value)
        if name in ("p", "stratified_p"):
            return apa.p_value(value).removeprefix("p ").removeprefix("= ")
        if 1e-9 < abs(value) < 5e-4 and column.abs().max() < 0.01:
            return f"{value:.1e}".replace("-", "−")
        return apa.number(
            value, 0 if whole else _DIGITS.get(name, 1 if name.endswith("_ms") else 3)
        )

    return [text(value) for value in column.tolist()]
