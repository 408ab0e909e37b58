"""The routes that a participant's page calls."""

import json
import time
from collections import deque
from dataclasses import asdict
from typing import Annotated, Any, TypeVar
from urllib.parse import quote

from pydantic import Field
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from percat.experiment.geometry import NOMINAL_PX_PER_MM
from percat.experiment.ledger import Session
from percat.experiment.scoring import MAX_ANSWER_CHARACTERS, Message, Outcome, Word
from percat.experiment.web.site import Site, page
from percat.stimuli import NOMINAL_DISTANCE_MM

MAX_REQUEST_BYTES = 256_000
MAX_STARTS, STARTS_WINDOW_S = 2000, 600
Token = Annotated[str, Field(pattern="^[0-9a-f]{48}$")]
Fact = Annotated[str, Field(max_length=400)] | float | bool | None


class Known(Message):
    token: Token


class Opening(Known):
    participant: str = Field("", max_length=400)
    recruited: bool = False
    display: dict[Word, Fact] = Field(default_factory=dict, max_length=16)


class Saving(Known):
    visit: int
    outcomes: list[Outcome] = Field(max_length=100)


Body = TypeVar("Body", bound=Message)


async def read(request: Request, model: type[Body]) -> Body:
    # Another site's page cannot send this type without asking first.
    if request.headers.get("content-type", "").partition(";")[0] != "application/json":
        raise HTTPException(415, "Send application/json.")
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_REQUEST_BYTES:
            raise HTTPException(413, f"A request may hold {MAX_REQUEST_BYTES:,} bytes.")
    return model.model_validate_json(body)


class Participants:
    def __init__(self, site: Site) -> None:
        self.site, self.recorder = site, site.recorder
        self._starts: deque[tuple[float, str]] = deque()

    def routes(self) -> list[Route]:
        return [
            Route("/", self.index),
            Route("/api/open", self.open, methods=["POST"]),
            Route("/api/save", self.save, methods=["POST"]),
            Route("/api/withdraw", self.withdraw, methods=["POST"]),
            Route("/api/report", self.report, methods=["POST"]),
            Route("/images/{sha256}", self.image),
        ]

    async def index(self, request: Request) -> Response:
        study_run = self.site.study_run
        design = study_run.study.cells[0].design
        recruiter = study_run.study.recruitment.id_parameter
        settings = {
            "study": f"{study_run.study.name}/{study_run.kind}",
            "text": design.text.model_dump(exclude={"welcome", "debrief"}),
            "display": design.display.model_dump(),
            "id_parameters": [recruiter, "PROLIFIC_PID", "survey_code"],
            "max_answer_characters": MAX_ANSWER_CHARACTERS,
            "nominal_px_per_mm": NOMINAL_PX_PER_MM,
            "nominal_distance_mm": NOMINAL_DISTANCE_MM,
            "has_report": self.site.report is not None,
        } | asdict(self.site.geometry)
        pilot = study_run.kind == "pilot" and not self.site.report
        return page("index.html", settings=settings, pilot=pilot)

    async def open(self, request: Request) -> Response:
        body = await read(request, Opening)
        study_run = self.site.study_run
        recruited = body.recruited or "{id}" in study_run.study.recruitment.completion_url

        def job() -> bytes:
            if not self.recorder.by_token(body.token):
                self._count_start(request.client.host if request.client else "")
            session = self.recorder.open(
                study_run, body.participant, body.display, token=body.token, recruited=recruited
            )
            design = self.recorder.document_store.get(session.name).record.design
            reply = self._progress(session) | {
                "session": session.name,
                "participant": session.given_id,
                "visit": session.visit,
                "text": design.text.model_dump(),
                "display": design.display.model_dump(),
            }
            plan = self.recorder.document_store.plan_json(session.name)
            return b'{"plan":%b,%b' % (plan, json.dumps(reply).encode()[1:])

        return Response(await self.site.on_ledger(job), media_type="application/json")

    async def save(self, request: Request) -> Response:
        body = await read(request, Saving)

        def job() -> dict[str, Any]:
            name = self._session(body).name
            return self._progress(self.recorder.save(name, body.visit, body.outcomes))

        return JSONResponse(await self.site.on_ledger(job))

    async def withdraw(self, request: Request) -> Response:
        body = await read(request, Known)

        def job() -> dict[str, Any]:
            session = self._session(body)
            # On a shared computer the next person holds this token too, so once a session is
            # complete only the experimenter can erase it.
            if session.status == "running":
                self.recorder.erase(session)
            return self._progress(session)

        return JSONResponse(await self.site.on_ledger(job))

    async def report(self, request: Request) -> Response:
        body = await read(request, Known)
        session = await self.site.on_ledger(lambda: self._session(body))
        if self.site.report is None or session.status != "complete":
            raise HTTPException(404)
        path = self.recorder.files.path(session)
        return HTMLResponse(await run_in_threadpool(self.site.report, path))

    async def image(self, request: Request) -> Response:
        content = await self.site.on_ledger(
            lambda: self.recorder.ledger.image(request.path_params["sha256"])
        )
        if content is None:
            raise HTTPException(404)
        # Browsers take an image's format from its first bytes.
        headers = {"Cache-Control": "max-age=31536000, immutable"}
        return Response(content, media_type="image/png", headers=headers)

    def _session(self, body: Known) -> Session:
        if (session := self.recorder.by_token(body.token)) is None:
            raise HTTPException(403, "No session has this token.")
        return session

    def _count_start(self, address: str) -> None:
        now_s = time.monotonic()
        while self._starts and self._starts[0][0] < now_s - STARTS_WINDOW_S:
            self._starts.popleft()
        if sum(other == address for _, other in self._starts) >= MAX_STARTS:
            raise HTTPException(429, "Too many new sessions from this address. Wait a few minutes.")
        self._starts.append((now_s, address))

    def _progress(self, session: Session) -> dict[str, Any]:
        plan = self.recorder.document_store.get(session.name).plan
        progress: dict[str, Any] = {
            "status": session.status,
            "position": session.position,
            "repeat": plan.pages_to_repeat(session.position),
        }
        if session.status == "complete":
            recruitment = self.site.study_run.study.recruitment
            given_id = quote(session.given_id or "", safe="")
            progress["completion_code"] = recruitment.completion_code
            progress["completion_url"] = recruitment.completion_url.replace("{id}", given_id)
        return progress
