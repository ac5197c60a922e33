"""Routes that return the library's own records: msgspec writes both their JSON and their schema."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any, TypeVar

import msgspec
from fastapi import APIRouter, Depends, Query, Request, Response

from reidstream.client import Client
from reidstream.scope import Scope

Handler = TypeVar("Handler", bound=Callable[..., Any])

SCHEMAS: dict[str, Any] = {}


class Problem(msgspec.Struct):
    error: str


def content_of(kind: Any, media_type: str = "application/json") -> dict[str, Any]:
    (schema,), components = msgspec.json.schema_components([kind], ref_template="#/components/schemas/{name}")
    SCHEMAS.update(components)
    return {"content": {media_type: {"schema": schema}}}


def record_route(router: APIRouter, method: str, path: str, **options: Any) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        @wraps(handler)
        def endpoint(**arguments: Any) -> Response:
            return Response(msgspec.json.encode(handler(**arguments)), media_type="application/json")

        signature = inspect.signature(handler)
        responses: dict[int | str, dict[str, Any]] = {200: content_of(signature.return_annotation)}
        router.add_api_route(
            path,
            endpoint,
            methods=[method],
            response_model=None,
            response_class=Response,
            responses=responses,
            **options,
        )
        return handler

    return register


def file_of(media_type: str) -> dict[str, Any]:
    """The options of a route that answers with something other than JSON."""
    return {"response_class": Response, "responses": {200: {"content": {media_type: {}}}}}


async def _client(request: Request) -> Client:
    client: Client = request.app.state.client
    return client


_MOMENT = "ISO 8601, Unix seconds, or an age such as 15m."


async def _scope(
    camera: Annotated[list[str] | None, Query(description="Only these cameras.")] = None,
    since: Annotated[str | None, Query(description=_MOMENT)] = None,
    until: Annotated[str | None, Query(description=_MOMENT)] = None,
) -> Scope:
    return Scope.of(camera or (), since, until)


SiteClient = Annotated[Client, Depends(_client)]
Within = Annotated[Scope, Depends(_scope)]
