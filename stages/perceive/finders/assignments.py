"""Secrets known by their name: `PASSWORD=…`, `"token": "…"`, `?sig=…`, "my password is …".

The same words fill ordinary code and prose, so the value decides too. The less a name and its
punctuation promise, the more the value must look like a secret.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto

from stages.perceive.finders import Span
from stages.perceive.finders.values import (
    JUDGED_CHARACTERS,
    Value,
    looks_generated,
    quoted_value,
    stands_in,
    unlike_words,
)


class Promise(Enum):
    """How surely a name is a secret's."""

    SURE = auto()
    """`password`, `client_secret`, `GITHUB_TOKEN`: any value but a stand-in or code."""
    LIKELY = auto()
    """`token`, `secret`, `auth`: a value that is not plain words."""
    POSSIBLE = auto()
    """`key`, `sig`, `code`: a long generated value, and only in a URL or the environment."""


_PASSWORD = (
    "password|passwd|passphrase|passcode|passwort|kennwort|wachtwoord|mot de passe|contraseña"
    "|senha|hasło|lösenord|пароль|密码|パスワード|비밀번호"
)
_LAST_WORD = (
    rf"(?:{_PASSWORD}|pass|pwd?|psk|secret|token|key(?:_base)?|key-data|auth|authorization"
    "|credentials?|cookie|sig|signature|code|sid|sessid|session(?:_?id)?|cvv|cvc|pin|pat)"
    r"(?:_?\d|_(?:prod|dev|test|live|old|new|value|confirm|confirmation))?"
)
_NAMED = re.compile(
    rf"""{_LAST_WORD}(?P<link>
        (?:\\?["'`]\]?|\*\*)?(?:[ \t]{{0,40}}+(?::\ ?(?:str|string)\ ?=|:=|=>|=(?![=~])|:(?!:)|：)
                           (?:\*\*(?=\ ))?[ \t]{{0,40}}+)
      | %3d | > | ["'],\ ?(?=["']) | "?\s{{1,40}}+value[:=]\ ?
      | (?:\ (?:for|to|of|on)(?:\ [\w.@-]{{1,40}}+){{1,3}}?)?\ (?:is|was|ist|est|es|to)(?:\ now)?:?\ (?!\ )
      | [ \t]{{1,8}}+
    )""".replace("mot de passe", r"mot\ de\ passe"),
    re.VERBOSE,
)
_NAME_BACKWARDS = re.compile(r"[\w.-]{0,60}")
_SURE_NAME = re.compile(
    rf"(?:{_PASSWORD}|(?:^|_)(?:psk|cvv|cvc)|(?:db|user|admin|root|smtp|mysql|ssh|store|key)_?(?:pass|pwd?)"
    r"|(?:api|secret|access|private|account|master|encryption|signing|license|subscription)_?key"
    r"|secret_key_base|client_key_data|(?:client|app|api|jwt|consumer|webhook|session)_?secret"
    r"|(?:api|auth|access|refresh|bearer|session|private|bot|security)_?token)$"
)
_LIKELY_NAME = re.compile(
    r"(?:secret|token|(?:^|_)(?:pass|pwd?|auth|authorization|credentials?|cookie))$"
)
_POSSIBLE_NAME = re.compile(
    r"(?:^|_)(?:(?<!public_)(?<!cache_)key|sig|signature|code|sid|pat|session)$|sess(?:ion_?)?id$"
)
_QUALIFIER = re.compile(r"(?:_?\d|_(?:prod|dev|test|live|old|new|value|confirm|confirmation))$")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|[ .-]")

_SCHEME = re.compile(r"(?i:bearer|basic|token|digest|apikey|api-key|bot|negotiate|ntlm) +")
_BEARER = re.compile(r"bearer +([\w.~+/-]{16,}=*)")
_COOKIES = re.compile(r"[\w.-]{1,100}=[^\n'\"]+")
_BARE = re.compile(r"""["'`]?((?:[^\s"'`\\]|\\[^\s"n]|['"`](?=\w))+)""")
_BARE_IN_URL = re.compile(r"""((?:(?!%26)[^\s"'`&#<>\\])+)""")
_ELEMENT = re.compile(r"([^<>\n]{1,4096}+)</")
_NEXT_FIELD = re.compile(r"[;&,][A-Za-z_][\w ]{0,30}=|</")
_LINE_END = re.compile(r"[ \t]*(?:[\r\n]|\\n|\Z|#)")
_EXPRESSION = re.compile(
    r"""[&*!(\[{]*[A-Za-z_$][\w$]*(?:(?:\??\.|->|::)[A-Za-z_]\w*)*(?:[(\[](?:[A-Za-z_"'.)\]\[{*-]|\d+[\]):,]|$)|<\w+[>,])
      | [&*]?(?:self|this|cls|args|config|settings|process|os|env|req|request|var|options)\.\w
      | [A-Za-z_]+(?:\.[A-Za-z_]+)+$ | [(\[{][^\W\d]*$""",
    re.VERBOSE,
)
_IDENTIFIER = re.compile(r"[A-Za-z_]+")
_NAMES_A_VARIABLE = re.compile(
    r"(?i:(?:^|_)(?:password|passwd|pwd?|token|secret|key))$|[a-z](?:Password|Token|Secret|Key)$"
)
_NOT_SECRETS = frozenset(
    """true false yes no on off none null nil undefined empty str string bytes int bool boolean any
    text optional required secretstr varchar await new not lambda function async if the incorrect
    invalid expired changed reset forgot show hide hidden enter unknown missing redacted""".split()  # noqa: SIM905
)
_NUMBER = re.compile(r"\d{3,}")


def promise_of(name: str) -> Promise | None:
    words = _QUALIFIER.sub("", _HUMP.sub("_", name[-80:]).lower()).replace("mot_de_passe", "passwd")
    if _SURE_NAME.search(words):
        return Promise.SURE
    if _LIKELY_NAME.search(words):
        return Promise.SURE if name.isupper() and "_" in name else Promise.LIKELY
    return Promise.POSSIBLE if _POSSIBLE_NAME.search(words) else None


def is_secret(promise: Promise, value: str) -> bool:
    """Judge a value that is known to be data, not code: quoted, or a field of a record."""
    value = value[:JUDGED_CHARACTERS]
    if stands_in(value) or value.lower() in _NOT_SECRETS:
        return False
    if promise is Promise.SURE:
        return True
    if promise is Promise.LIKELY:
        return unlike_words(value) or looks_generated(value)
    return len(value) >= 20 and " " not in value and unlike_words(value)


def assignments(text: str, lowered: str) -> Iterator[Span]:
    position = 0
    while named := _NAMED.search(lowered, position):
        position = named.start("link")
        if span := _secret_after(text, named):
            yield span
            position = span[1]
    if "bearer " in lowered:
        for found in _BEARER.finditer(lowered):
            value = text[found.start(1) : found.end(1)][:JUDGED_CHARACTERS]
            if unlike_words(value) or looks_generated(value):
                yield found.span(1)


def _secret_after(text: str, named: re.Match[str]) -> Span | None:
    link, start = named["link"], named.end()
    stem = _NAME_BACKWARDS.match(text[max(0, named.start() - 60) : named.start()][::-1])
    name_start = named.start() - (stem.end() if stem else 0)
    name = text[name_start : named.start("link")]
    before = text[max(0, name_start - 1) : name_start]
    if before == "%":
        name = name[2:]
    promise = promise_of(name)
    if (
        link.strip() in ("is", "is:", "=", ":")
        and text[max(0, name_start - 4) : name_start].lower() == "api "
    ):
        promise = promise and Promise.SURE
    in_url = (before in ("?", "&", "#", ";") and link == "=" and before != ";") or link == "%3d"
    in_environment = name.isupper() and link == "="
    if promise is None or (promise is Promise.POSSIBLE and not (in_url or in_environment)):
        return None

    if link == ">":
        element = _ELEMENT.match(text, start)
        return element.span(1) if element and is_secret(promise, element[1]) else None
    if name.lower().endswith("cookie") and ":" in link and (jar := _COOKIES.match(text, start)):
        return jar.span()
    quoted = quoted_value(text, start)
    scheme = _SCHEME.match(text, quoted.start if quoted else start)
    if scheme and "auth" in name.lower() and ":" in link:
        quoted, start = None, scheme.end()
    value = quoted or _bare_value(text, start, in_url, start + JUDGED_CHARACTERS)
    if value is None or not is_secret(promise, value.text):
        return None
    if not (in_url or _is_data(text, name, link, value, promise)):
        return None
    if not value.quoted:
        value = _bare_value(text, start, in_url, len(text)) or value
    return value.start, value.end


def _bare_value(text: str, start: int, in_url: bool, limit: int) -> Value | None:
    pattern = _BARE_IN_URL if in_url else _BARE
    found = pattern.match(text, start, start + JUDGED_CHARACTERS)
    if not found:
        return None
    if field := _NEXT_FIELD.search(text, *found.span(1)):
        written = text[found.start(1) : field.start()]
    else:
        written = (pattern.match(text, start, limit) or found)[1]
    value = written.rstrip(",;.)}]") if not written.startswith(("[", "{")) else written.rstrip(",;")
    return Value(found.start(1), found.start(1) + len(value), value, quoted=False)


def _is_data(text: str, name: str, link: str, value: Value, promise: Promise) -> bool:
    """Tell a secret from the code or the sentence that may stand in the same place."""
    written = value.text[:JUDGED_CHARACTERS]
    assigned = any(sign in link for sign in "=:：") and " is" not in link
    option = name.startswith("-") and link.isspace()
    if not assigned and not option:
        return _is_stated(name, link, value, promise)
    if value.quoted:
        # A label in a form or a translation file: "password": "Forgot your password?"
        return not (" " in written and "password" in written.lower()) and written != "Password"
    if option:
        return not written.startswith("-") and not (
            written.isupper() and _IDENTIFIER.fullmatch(written)
        )
    if name.isupper() and link == "=":
        return not (
            _EXPRESSION.match(written) and ("(" in written or "[" in written or "env." in written)
        )
    if _EXPRESSION.match(written):
        return False
    if unlike_words(written) or looks_generated(written) or _NUMBER.fullmatch(written):
        return True
    if _NAMES_A_VARIABLE.search(written) and not name.isupper():
        return False
    if link == "=":
        return text[value.end : value.end + 1] not in (",", ")")
    # A plain word is the secret when it is all that the line says, as in YAML and INI files.
    return bool(_LINE_END.match(text, value.end)) and written.isascii()


def _is_stated(name: str, link: str, value: Value, promise: Promise) -> bool:
    """No sign of assignment: "the password is …", `set -x API_TOKEN …`, `("password", "…")`."""
    written = value.text[:JUDGED_CHARACTERS]
    if _EXPRESSION.match(written):
        return False
    if link.isspace() or "," in link or link.endswith(" to "):
        if value.quoted and name == "PASSWORD" and link.isspace():
            return True
        generated = looks_generated(written) and " " not in written
        mixed = unlike_words(written) and bool(_LETTER_BY_DIGIT.search(written))
        return generated or (promise is Promise.SURE and mixed)
    if value.quoted:
        return True
    return unlike_words(written) or looks_generated(written) or bool(_NUMBER.fullmatch(written))


_LETTER_BY_DIGIT = re.compile(r"[A-Za-z]\d|\d[A-Za-z]")
