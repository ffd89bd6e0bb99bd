"""What is never recorded. An excluded event leaves only a count under its rule's name."""

import re
from collections.abc import Iterable
from fnmatch import translate

from schemas.event import Event

PASSWORD_MANAGER = "password manager"
PRIVATE_WINDOW = "private window"
EXCLUDED_APP = "excluded app"
EXCLUDED_TITLE = "excluded title"
EXCLUDED_URL = "excluded URL"

_MANAGERS = (
    r"1password|bitwarden|vaultwarden|keepass(?:xc|x|ium)?|keeweb|macpass|lastpass|dashlane|enpass"
    r"|nordpass|roboform|proton[ ._-]?pass|keeper ?password ?manager|password ?safe|pwsafe|qtpass"
)
# An app is reported by its name, its executable, or its bundle or desktop id.
_MANAGER_APP = re.compile(
    rf"(?<![a-z])(?:{_MANAGERS}|keychain ?access|seahorse|kwalletmanager|gnome\.world\.secrets"
    r"|credentialuibroker|pinentry)(?![a-z])"
    r"|^(?:(?:com\.apple\.)?passwords|keeper|strongbox|secrets|authy(?: desktop)?)(?:\.exe|\.app)?$"
)
# Where the app is unknown, or a runtime such as Electron, the title ends in the manager's name.
_MANAGER_TITLE = re.compile(rf"(?:^|[-–—|] )(?:{_MANAGERS})(?: \d)?$")
_MANAGER_PAGE = re.compile(r"(?:^|[-–—|] )(?:bitwarden|vaultwarden) web(?: vault)?(?:$| [-–—] )")
_MANAGER_URL = re.compile(
    r"(?:https?://)?(?:vault\.bitwarden\.(?:com|eu)|my\.1password\.(?:com|eu|ca)|app\.dashlane\.com"
    r"|[\w-]{1,63}\.1password\.(?:com|eu|ca)/(?:app|vaults)|lastpass\.com/vault|pass\.proton\.me"
    r"|app\.nordpass\.com|keepersecurity\.(?:com|eu)/vault|passwords\.google\.com)(?![\w.-])"
    r"|(?:chrome|edge|brave|vivaldi|opera)://(?:password-manager|(?:settings|wallet)/passwords)"
    r"|about:logins"
)

_PRIVATE = (
    "incognito|inkognito|incógnito|in incognito|navigation privée|anônima|navegação anônima"
    "|анонімний перегляд|инкогнито|gizli mod|シークレット(?: モード)?|无痕模式|無痕模式|시크릿 모드"
    "|private browsing|privater modus|privates surfen|navegación privada|navegação priva(?:da|tiva)"
    "|navigazione (?:anonima|privata)|privénavigatie|tryb prywatny|privat surfning|gizli gezinti"
    "|anonymní prohlížení|приватный просмотр|приватний перегляд|プライベートブラウ(?:ジング|ズ)"
    "|隐私浏览|隱私瀏覽|사생활 보호 모드"
)
_BROWSER = r"(?:firefox|librewolf|waterfox|chrome|chromium|brave|vivaldi|opera|safari|edge|browser)"
# Browsers put the mark last, in brackets or after their own name. A page about private browsing has
# the words before the browser's name, and is kept.
_PRIVATE_TITLE = re.compile(
    rf"[(\[（](?:{_PRIVATE})[)\]）]$"
    rf"|{_BROWSER}(?: developer edition| nightly)?[ –—-]{{1,3}}"
    rf"\(?(?:{_PRIVATE}|private|privat|tor)\)?$"
    rf"|(?:— |, )(?:{_PRIVATE})$|\[inprivate\]|[-–—] inprivate [-–—] microsoft|\(inprivate\)$"
    rf"|[-–—] (?:{_PRIVATE}) (?:d[eoi] )?mozilla firefox$"
    r"|^new (?:incognito|inprivate|private) tab\b"
)
_BROWSER_APP = re.compile(_BROWSER)
_PRIVATE_APP = re.compile(r"\b(?:tor|mullvad)[ _-]?browser")
_PRIVATE_FLAGS = ("incognito", "private_browsing", "inprivate")
# Marks stand at a title's end, and an app's name is short.
_READ_CHARACTERS = 300


class Exclusions:
    """The built-in rules and the user's own. Case never matters.

    An app rule is the app's whole name; a title rule is any part of the title; a URL rule is a
    host with its subdomains, and optionally the start of a path. `*` and `?` are wildcards.
    """

    def __init__(
        self, apps: Iterable[str] = (), titles: Iterable[str] = (), urls: Iterable[str] = ()
    ) -> None:
        self._apps = _any_of(_app_name(app) for app in apps)
        self._titles = _any_of(f"*{title.strip()}*" for title in titles if title.strip())
        self._urls = _any_of(glob for url in urls if url.strip() for glob in _url_globs(url))

    def rule_for(self, event: Event) -> str | None:
        """The name of the rule that leaves this event out, if one does."""
        app = _app_name(event.app or "")
        title = (event.title or "").casefold().strip()
        ending = title[-_READ_CHARACTERS:]
        url = (event.url or "").casefold().strip()
        if (
            _MANAGER_APP.search(app[-_READ_CHARACTERS:])
            or (app in ("", "electron", "mono", "unknown") and _MANAGER_TITLE.search(ending))
            or _MANAGER_PAGE.search(ending)
            or _MANAGER_URL.match(url)
        ):
            return PASSWORD_MANAGER
        if (
            _PRIVATE_TITLE.search(ending)
            or (ending.endswith("(private)") and _BROWSER_APP.search(app))
            or _PRIVATE_APP.search(app)
            or _flagged_private(event)
        ):
            return PRIVATE_WINDOW
        if self._apps and app and self._apps.match(app):
            return EXCLUDED_APP
        if self._titles and title and self._titles.match(title):
            return EXCLUDED_TITLE
        if self._urls and url:
            host, address = _address(url)
            labels = host.split(".")[-10:]
            hosts = (".".join(labels[first:]) for first in range(len(labels)))
            if any(self._urls.match(f"{parent}{address}") for parent in hosts):
                return EXCLUDED_URL
        return None


def _flagged_private(event: Event) -> bool:
    return any(str(event.details.get(flag)).lower() in ("true", "1") for flag in _PRIVATE_FLAGS)


def _app_name(app: str) -> str:
    return app.strip().casefold().removesuffix(".exe").removesuffix(".app")


_ADDRESS = re.compile(r"(?:[a-z*][a-z0-9+.-]{0,30}://)?(?:[^/?#@]*@)?([^/?#]*)(.*)", re.DOTALL)


def _address(url: str) -> tuple[str, str]:
    """The host, and what follows it: the port if there is one, then a path that starts with /."""
    parts = _ADDRESS.match(url)
    authority, rest = parts.groups() if parts else (url, "")
    host, colon, port = authority.partition(":")
    return host.rstrip("."), f"{colon}{port}/{rest.removeprefix('/')}"


def _url_globs(rule: str) -> list[str]:
    host, address = _address(rule.strip().casefold())
    host = host.removeprefix("*.").removeprefix("www.")
    return [f"{host}{address}*", f"{host}:*{address}*"]


def _any_of(globs: Iterable[str]) -> re.Pattern[str] | None:
    # Brackets are common in titles, so they are literal here.
    patterns = [translate(glob.casefold().replace("[", "[[]")) for glob in globs if glob]
    return re.compile("|".join(patterns)) if patterns else None
