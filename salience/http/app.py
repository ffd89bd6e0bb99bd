"""The routes of `salience run`. `/healthz` is open; all else, known or not, needs the token."""

import secrets
from pathlib import Path

from fastapi import APIRouter, FastAPI, Response
from fastapi.responses import JSONResponse
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from pipeline import metrics
from pipeline.home import make_private, write_whole
from pipeline.owner.resident import Resident

TOKEN_FILE = "token"
_OPEN_PATHS = {"/healthz"}


def create_app(resident: Resident) -> FastAPI:
    app = FastAPI(title="Salience", docs_url=None, redoc_url=None)
    for router in (_operations(resident),):
        app.include_router(router)
    app.add_middleware(_RequireToken, token=home_token(resident.home))
    return app


def home_token(home: Path) -> str:
    """The token of whoever can read the data folder. All its workers accept it."""
    path = make_private(home) / TOKEN_FILE
    if not path.exists():
        # A link fails if the name is taken, so of workers that start together only one decides.
        offer = path.with_name(f"{TOKEN_FILE}.{secrets.token_hex(4)}")
        write_whole(offer, secrets.token_urlsafe(32) + "\n")
        try:
            path.hardlink_to(offer)
        except FileExistsError:
            pass
        finally:
            offer.unlink()
    return path.read_text().strip()


def _operations(resident: Resident) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    @router.get("/healthz")
    async def healthz() -> dict[str, str]:
        return {"status": "ok"}

    @router.get("/metrics")
    async def prometheus() -> Response:
        return Response(resident.meter.exposition(), media_type=metrics.CONTENT_TYPE)

    return router


class _RequireToken:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app = app
        self._expected = f"Bearer {token}".encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        given = Headers(scope=scope).get("authorization", "").encode()
        if scope["path"] in _OPEN_PATHS or secrets.compare_digest(given, self._expected):
            await self._app(scope, receive, send)
            return
        refusal = {"error": "this needs the header `Authorization: Bearer TOKEN`"}
        await JSONResponse(refusal, 401, {"WWW-Authenticate": "Bearer"})(scope, receive, send)
