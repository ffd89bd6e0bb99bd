"""Takes secrets out of text and events before they are stored, sent or logged.

Redaction is idempotent: it runs in a producer and again in the worker, and the default id of an
event is a hash of the result.
"""

import hashlib
import re
from collections.abc import Callable
from typing import Any

from schemas.event import Entity, Event
from stages.perceive.finders import MARK
from stages.perceive.finders.assignments import assignments
from stages.perceive.finders.cards import card_numbers
from stages.perceive.finders.commands import command_passwords
from stages.perceive.finders.keys import private_keys, tokens, url_passwords
from stages.perceive.finders.names import Promise, is_secret, promise_of
from stages.perceive.finders.nearby import nearby_secrets
from stages.perceive.finders.spoken import spoken_secrets

_FINDERS = (
    tokens, private_keys, url_passwords, assignments, nearby_secrets, spoken_secrets,
    command_passwords, card_numbers,
)  # fmt: skip
# Taking one secret out can expose another that was glued to it. Real text settles in two passes.
_MOST_PASSES = 8
_SHORTEST_WITH_A_SECRET = len("cvv=123")
# Colour codes and zero-width marks would part a secret from its name, or cut it in two.
_UNSEEN = re.compile("\x1b\\[[0-9;?]{0,40}[A-Za-z]|[\u00ad\u200b\u200e\u200f\ufeff]")
# Fields that another names: headers and environments as [{"name": …, "value": …}], and beliefs.
_NAMED_BY = {"value": ("name", "key"), "object": ("relation", "subject")}
_HEADER = re.compile(r"(?i:bearer|basic|token) [\w.~+/=-]+$|[\w.-]+=")


def redact(text: str) -> str:
    """Replace each secret with `[redacted]`. Text without one comes back as the same object."""
    if len(text) < _SHORTEST_WITH_A_SECRET:
        return text
    if ("\x1b" in text or not text.isascii()) and (seen := _UNSEEN.sub("", text)) != text:
        redacted = _settled(seen)
        return _settled(text) if redacted == seen else redacted
    return _settled(text)


def _settled(text: str) -> str:
    for _ in range(_MOST_PASSES):
        redacted = _one_pass(text)
        if redacted == text:
            return text
        text = redacted
    return MARK


def _one_pass(text: str) -> str:
    # İ is the one letter whose lower case is longer, which would shift every span after it.
    lowered = text.replace("İ", "I").lower()
    pieces = []
    position = 0
    for start, end in sorted(span for find in _FINDERS for span in find(text, lowered)):
        if start >= position:
            pieces += [text[position:start], MARK]
        position = max(position, end)
    return "".join([*pieces, text[position:]]) if pieces else text


def redact_event(event: Event, redact_field: Callable[[str], str] = redact) -> Event:
    """Redact every field but `mind`, which is an address. A clean event comes back as it is."""
    fields: dict[str, Any] = {}
    for name in ("text", "title", "url", "app", "actor"):
        if value := getattr(event, name):
            fields[name] = redact_field(value)
    for name in ("id", "source"):
        if value := getattr(event, name):
            fields[name] = redact_identifier(value)
    if event.tags:
        fields["tags"] = [redact(tag) for tag in event.tags]
    if event.entities:
        fields["entities"] = [
            Entity(name=redact(entity.name), role=entity.role and redact(entity.role))
            for entity in event.entities
        ]
    if event.details:
        fields["details"] = redact_data(event.details)
    changes = {name: value for name, value in fields.items() if value != getattr(event, name)}
    return event.model_copy(update=changes) if changes else event


def redact_identifier(identifier: str) -> str:
    """One that holds a secret becomes a digest, so that those that differed still do."""
    if redact(identifier) == identifier:
        return identifier
    digest = hashlib.blake2b(identifier.encode(errors="replace"), digest_size=16)
    return f"redacted-{digest.hexdigest()}"


def redact_data(value: Any, promise: Promise | None = None) -> Any:
    """Redact JSON values. `promise` is what the key above says of them."""
    if isinstance(value, dict):
        return {
            redact_identifier(key): redact_data(item, _promise_in(value, key))
            for key, item in value.items()
        }
    if isinstance(value, list):
        items = []
        for before, item in zip([None, *value], value, strict=False):
            # An argument vector: ["login", "--password", "…"].
            flag = before if isinstance(before, str) and before.startswith("--") else None
            items.append(redact_data(item, _promise(flag) if flag else promise))
        return items
    if isinstance(value, str):
        if promise and (_HEADER.match(value) or is_secret(promise, value)):
            return MARK
        return redact(value)
    if isinstance(value, int) and not isinstance(value, bool) and value.bit_length() <= 64:
        return MARK if promise is Promise.SURE or redact(str(value)) == MARK else value
    return value


def names_a_secret(name: str) -> bool:
    return _promise(name) is not None


def _promise_in(record: dict[str, Any], key: str) -> Promise | None:
    for field in _NAMED_BY.get(key, ()):
        name = record.get(field)
        if isinstance(name, str) and (promise := _promise(name.removesuffix(" is"))):
            return promise
    return _promise(key)


def _promise(key: str) -> Promise | None:
    promise = promise_of(key)
    return None if promise is Promise.POSSIBLE else promise
