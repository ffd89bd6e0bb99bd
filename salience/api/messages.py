"""An agent's chat messages, as OpenAI's and Anthropic's APIs shape them, turned into events."""

import json
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

_CONTENT_FIELDS = ("content", "tool_calls")
_DEEPEST_PART = 4


def as_events(given: Any) -> Iterator[Any]:
    """One event or message, or many. Whatever is not a chat message passes unchanged."""
    single = isinstance(given, Mapping) or hasattr(given, "model_dump")
    items: Iterable[Any] = [given] if single else given
    stamp = datetime.min.replace(tzinfo=UTC)
    for item in items:
        fields = (
            item.model_dump() if hasattr(item, "role") and hasattr(item, "model_dump") else item
        )
        if not _is_message(fields):
            yield item
            continue
        # Each a little later than the last, so that the conversation keeps its order.
        stamp = max(datetime.now(UTC), stamp + timedelta(microseconds=1))
        yield _event(fields, stamp)


def _is_message(fields: object) -> bool:
    return (
        isinstance(fields, Mapping)
        and isinstance(fields.get("role"), str)
        and "text" not in fields
        and any(name in fields for name in _CONTENT_FIELDS)
    )


def _event(message: Mapping[str, Any], stamp: datetime) -> dict[str, Any]:
    rest = {k: v for k, v in message.items() if k not in _CONTENT_FIELDS and v is not None}
    parts = [text for name in _CONTENT_FIELDS for text in _texts(message.get(name), 0)]
    return {
        "time": stamp.isoformat(),
        "kind": "message",
        "actor": _actor(message),
        "provenance": "reported" if message["role"] == "assistant" else "observed",
        "text": "\n".join(parts).strip() or "[empty]",
        **rest,
    }


def _actor(message: Mapping[str, Any]) -> Any:
    """Anthropic's API sends what a tool returned under the role `user`, who did not write it."""
    content = message.get("content")
    for part in content if isinstance(content, list | tuple) else ():
        kind = part.get("type") if isinstance(part, Mapping) else getattr(part, "type", None)
        if kind == "tool_result":
            return "tool"
    return message.get("name") or message["role"]


def _texts(part: object, depth: int) -> Iterator[str]:
    """The words in a message's content. Images and sound are named, and not kept."""
    if isinstance(part, str):
        yield part
    elif depth > _DEEPEST_PART:
        return
    elif isinstance(part, list | tuple):
        for inner in part:
            yield from _texts(inner, depth + 1)
    elif hasattr(part, "model_dump"):
        yield from _texts(part.model_dump(), depth + 1)
    elif isinstance(part, Mapping):
        call = part["function"] if isinstance(part.get("function"), Mapping) else part
        if "name" in call and (arguments := call.get("arguments", call.get("input"))) is not None:
            if not isinstance(arguments, str):
                arguments = json.dumps(arguments, ensure_ascii=False, default=str)
            yield f"{call['name']}({arguments})"
        elif words := next((part[k] for k in ("text", "content", "thinking") if k in part), None):
            yield from _texts(words, depth + 1)
        elif "type" in part:
            yield f"[{part['type']}]"
