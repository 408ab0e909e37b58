"""The experimenter's live page, behind the token printed at start-up."""

import io
import secrets
import zipfile
from pathlib import Path
from typing import Literal

from pydantic import Field
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from percat.experiment.ledger import Session
from percat.experiment.oversight import STATES, Overseer, by_cell
from percat.experiment.scoring import Message, Word
from percat.experiment.web.participant import read
from percat.experiment.web.site import Site, page
from percat.records import CSV_SUFFIX, JSON_SUFFIX


class Action(Message):
    session: Word
    action: Literal["exclude", "include", "link"]
    reason: str = Field("", max_length=2000)


class Monitor:
    def __init__(self, site: Site) -> None:
        self.site, self.overseer = site, Overseer(site.recorder)

    def routes(self) -> list[Route]:
        return [
            Route("/monitor", self.show),
            Route("/monitor", self.act, methods=["POST"]),
            Route("/download", self.download),
        ]

    def _admit(self, request: Request) -> None:
        given = request.query_params.get("token", "").encode()
        if not secrets.compare_digest(given, self.site.monitor_token.encode()):
            raise HTTPException(403, "Use the monitor's address as `percat serve` printed it.")

    async def _sessions(self) -> list[Session]:
        study_run, ledger = self.site.study_run, self.site.recorder.ledger
        return await self.site.on_ledger(
            lambda: ledger.sessions(study=study_run.study.name, kind=study_run.kind)
        )

    async def show(self, request: Request) -> Response:
        self._admit(request)
        sessions, summaries = await self._sessions(), []
        # A few at a time, so that participants' trials are saved in between.
        for start in range(0, len(sessions), 20):
            some = map(self.overseer.summary, sessions[start : start + 20])
            summaries += await self.site.on_ledger(lambda: list(some))  # noqa: B023
        study_run = self.site.study_run
        return page(
            "monitor.html",
            study_run=study_run,
            token=self.site.monitor_token,
            summaries=summaries[::-1],
            cells=by_cell(summaries, (cell.name for cell in study_run.study.cells)),
            states=("started", *STATES),
        )

    async def act(self, request: Request) -> Response:
        self._admit(request)
        body = await read(request, Action)

        def job() -> str | None:
            session = self.overseer.named(body.session)
            if body.action == "link":
                return self.overseer.resume_link(session)
            self.overseer.exclude(session, body.reason if body.action == "exclude" else None)
            return None

        return JSONResponse({"link": await self.site.on_ledger(job)})

    async def download(self, request: Request) -> Response:
        """The CSV and JSON files. The ledger holds recruiters' IDs, so it stays on the server."""
        self._admit(request)
        files, sessions = self.site.recorder.files, await self._sessions()
        paths = [files.path(s, suffix) for s in sessions for suffix in (CSV_SUFFIX, JSON_SUFFIX)]
        headers = {"Content-Disposition": 'attachment; filename="percat-data.zip"'}
        content = await run_in_threadpool(_zipped, paths)
        return Response(content, media_type="application/zip", headers=headers)


def _zipped(paths: list[Path]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for path in filter(Path.exists, paths):
            archive.write(path, path.name)
    return content.getvalue()
