"""Writes docs/reference.md from the code: `python -m tools.reference`. A test checks it."""

import inspect
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import typer
from pydantic import BaseModel

from pipeline.settings import Settings
from salience.cli import load_commands
from salience.field_docs import field_docs
from salience.http.operations import methods, public_operations
from salience.mind import Mind

PAGE = Path(__file__).parent.parent / "docs/reference.md"
_GENERATED = "<!-- The rest of this page is written by `python -m tools.reference`. -->"
_COMMON_OPTIONS = {"home", "mind", "as_json", "url", "token", "help"}


def page() -> str:
    written_by_hand = PAGE.read_text().partition(_GENERATED)[0]
    sections = {
        "Commands": _table(("command", "does"), _commands(typer.main.get_command(load_commands()))),
        "Settings": _table(("setting", "default", "meaning"), _settings(Settings)),
        "Methods of `Mind` and `Client`": _table(("method", "does"), _methods()),
        "Operations": _table(("route", "arguments", "does"), _operations()),
    }
    generated = "".join(f"\n\n## {heading}\n\n{table}" for heading, table in sections.items())
    return f"{written_by_hand}{_GENERATED}{generated}\n"


def _table(header: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    lines = [" | ".join(cell.replace("|", "\\|") for cell in row) for row in (header, *rows)]
    return "\n".join(
        [f"| {lines[0]} |", "|---" * len(header) + "|", *(f"| {x} |" for x in lines[1:])]
    )


def _summary(documented: object) -> str:
    words = documented if isinstance(documented, str) else inspect.getdoc(documented) or ""
    return " ".join(words.partition("\n\n")[0].split())


def _commands(group: Any, path: str = "") -> Iterator[tuple[str, str]]:
    for name, command in sorted(group.commands.items()):
        if hasattr(command, "commands"):
            yield from _commands(command, f"{path}{name} ")
        elif not command.hidden:
            own = [p for p in command.params if p.name not in _COMMON_OPTIONS]
            shown = [_parameter(p) for p in own if not getattr(p, "hidden", False)]
            yield f"`{' '.join([path + name, *shown])}`", _summary(command.help)


def _parameter(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        name = (parameter.metavar or parameter.name.upper()).strip("[]")
        return name if parameter.required else f"[{name}]"
    flags = "/".join([parameter.opts[0], *parameter.secondary_opts])
    return flags if parameter.required else f"[{flags}]"


def _settings(model: type[BaseModel], path: str = "") -> Iterator[tuple[str, str, str]]:
    docs = field_docs(model)
    for name, field in model.model_fields.items():
        default = field.get_default(call_default_factory=True, validated_data={})
        if isinstance(default, BaseModel):
            yield from _settings(type(default), f"{path}{name}.")
        else:
            shown = "" if default in (None, "", [], {}) else f"`{json.dumps(default)}`"
            yield f"`{path}{name}`", shown, docs.get(name, "")


def _methods() -> Iterator[tuple[str, str]]:
    for name, method in inspect.getmembers(Mind, callable):
        if not name.startswith("_"):
            parameters = [
                parameter.replace(annotation=parameter.empty)
                for parameter in inspect.signature(method).parameters.values()
                if parameter.name != "self"
            ]
            signature = str(inspect.Signature(parameters)).replace("=None", "=")
            yield f"`{name}{signature}`", _summary(method)


def _operations() -> Iterator[tuple[str, str, str]]:
    for name, operation in public_operations().items():
        arguments = ", ".join(
            f"**{key}**" if field.is_required() else key
            for key, field in operation.model_fields.items()
        )
        yield f"`{methods(operation)[0]} /v1/{name}`", arguments, _summary(operation)


if __name__ == "__main__":
    PAGE.write_text(page())
