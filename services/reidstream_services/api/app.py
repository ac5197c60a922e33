"""The HTTP application: its routes, its page and its errors."""

import asyncio
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from reidstream.client import Client
from reidstream.errors import NotFound, ReidstreamError, Unavailable
from reidstream_services.api import cameras, events, gallery, search
from reidstream_services.api.guard import COOKIE, Guard, session_of
from reidstream_services.api.routing import SCHEMAS, Problem, content_of

PAGE = Path(__file__).parent / "page"


def create_app(client: Client, token: str | None) -> FastAPI:
    app = FastAPI(
        title="reidstream",
        version=version("reidstream"),
        docs_url=None,  # those pages load scripts from other hosts
        redoc_url=None,
        responses={"4XX": {"description": "Refused", **content_of(Problem)}},
        generate_unique_id_function=lambda route: route.name,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.client, app.state.subscribers = client, set()
    app.state.uploads = asyncio.Semaphore(search.UPLOADS_AT_ONCE)
    app.add_middleware(Guard, token)
    for kind in (ReidstreamError, HTTPException, RequestValidationError, ClientDisconnect):
        app.add_exception_handler(kind, _explain)
    for module in (cameras, gallery, search, events):
        app.include_router(module.router)

    @app.post("/api/session", status_code=204, tags=["site"])
    async def sign_in(request: Request, response: Response) -> None:
        """Trade the token for a cookie, which a browser also sends for pictures and downloads."""
        if token:
            secure = request.url.scheme == "https"
            response.set_cookie(COOKIE, session_of(token), httponly=True, samesite="strict", secure=secure)

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(PAGE / "index.html")

    app.mount("/page", StaticFiles(directory=PAGE))
    describe_routes = app.openapi

    @cache
    def describe() -> dict[str, Any]:
        schema = describe_routes()
        schema["components"]["schemas"] |= SCHEMAS
        return schema

    app.openapi = describe  # type: ignore[method-assign]
    return app


async def _explain(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return JSONResponse({"error": f"{'.'.join(map(str, first['loc']))}: {first['msg']}."}, 400)
    status = 404 if isinstance(error, NotFound) else 503 if isinstance(error, Unavailable) else 400
    return JSONResponse({"error": str(error)}, status)
