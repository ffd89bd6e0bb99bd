"""The one service behind every door.

A request in `schemas/operations/<area>.py` is carried out by the function of the same name, in
snake case, in `pipeline/operations/<area>.py`. It takes the engine and the request.
"""

import pkgutil
import time
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

import schemas.operations
from schemas.errors import NotFoundError, UsageError, describe
from schemas.operations import Request, Result

if TYPE_CHECKING:
    from pipeline.engine import Engine

_WARNED_OF_STALE_SOURCES = ("status", "recall")


@cache
def request_types() -> dict[str, type[Request[Any]]]:
    found: dict[str, type[Request[Any]]] = {}
    for area in pkgutil.iter_modules(schemas.operations.__path__, "schemas.operations."):
        for name, value in vars(import_module(area.name)).items():
            is_request = isinstance(value, type) and issubclass(value, Request)
            if is_request and value.__module__ == area.name and name[0] != "_" and "[" not in name:
                if value.operation() in found:
                    raise TypeError(f"two operations are named {value.operation()}")
                found[value.operation()] = value
    return found


def make_request(operation: str, arguments: Mapping[str, object]) -> Request[Any]:
    if operation not in request_types():
        raise NotFoundError(f"there is no operation {operation!r}")
    try:
        return request_types()[operation].model_validate(arguments)
    except ValidationError as error:
        raise UsageError(describe(error)) from None


def carry_out(engine: "Engine", request: Request[Result]) -> Result:
    from pipeline.runners.staged import drain

    area = type(request).__module__.rpartition(".")[2]
    handler = getattr(import_module(f"{__name__}.{area}"), request.operation())
    with engine.reading():
        if request.waits_for_stages:
            drain(engine)
        if engine.settings.privacy.retention_days:
            from pipeline.erasure.retention import apply_if_due

            apply_if_due(engine)
        result: Result = handler(engine, request)
    if request.operation() in _WARNED_OF_STALE_SOURCES:
        from pipeline.watching.staleness import stale_sources

        vars(result)["warnings"] += stale_sources(engine.folder, time.time())
    return result
