import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from schemas.event import Event
from stages.perceive.exclusions import Exclusions


def rule(exclusions=None, **fields):
    return (exclusions or Exclusions()).rule_for(Event(time=1, text="seen", **fields))


@pytest.mark.parametrize(
    "fields",
    [
        {"app": "1Password 8"},
        {"app": "KeePassXC.exe"},
        {"app": "org.keepassxc.KeePassXC"},
        {"app": "com.bitwarden.desktop"},
        {"app": "Keychain Access"},
        {"app": "Passwords"},
        {"app": "Proton Pass"},
        {"title": "Family.kdbx - KeePassXC"},
        {"app": "firefox", "title": "Vaults | Bitwarden Web vault — Mozilla Firefox"},
        {"url": "https://vault.bitwarden.com/#/vault"},
        {"url": "chrome://password-manager/passwords"},
    ],
)
def test_password_managers_are_excluded(fields):
    assert rule(**fields) == "password manager"


@pytest.mark.parametrize(
    "fields",
    [
        {"title": "Gifts - Google Chrome (Incognito)"},
        {"title": "Gifts - Google Chrome - Incognito"},
        {"title": "Geschenke - Google Chrome (Inkognito)"},
        {"title": "贈り物 - Google Chrome（シークレット モード）"},
        {"title": "Gifts — Mozilla Firefox Private Browsing"},
        {"title": "Gifts - Mozilla Firefox (Private Browsing)"},
        {"title": "Gifts — Private Browsing"},
        {"title": "Cadeaux — Mozilla Firefox (navigation privée)"},
        {"title": "Cadeaux — Navigation privée de Mozilla Firefox"},
        {"title": "Подарки — Приватный просмотр Mozilla Firefox"},
        {"title": "Geschenke — Mozilla Firefox Privater Modus"},
        {"title": "Gifts - [InPrivate] - Microsoft\u200b Edge"},
        {"title": "Gifts - Brave (Private)"},
        {"app": "Brave Browser", "title": "Gifts (Private)"},
        {"app": "Tor Browser"},
        {"url": "https://example.com", "incognito": True},
    ],
)
def test_private_windows_are_excluded(fields):
    assert rule(**fields) == "private window"


@pytest.mark.parametrize(
    "fields",
    [
        {"app": "Google Chrome", "title": "How Incognito mode works - Google Chrome"},
        {"app": "firefox", "title": "Private Browsing - Wikipedia — Mozilla Firefox"},
        {"app": "Google Chrome", "title": "Pricing | 1Password"},
        {"app": "Code", "title": "passwords.py - keepass-import"},
        {"app": "Slack", "title": "design (private)"},
        {"app": "Timekeeper"},
        {"url": "https://1password.com/pricing"},
        {"url": "https://example.com", "incognito": False},
    ],
)
def test_talking_about_them_is_not(fields):
    assert rule(**fields) is None


RULES = Exclusions(
    apps=["Signal", "tax*"],
    titles=["[HR]", "salary*review"],
    urls=["bank.example", "https://example.com/health/", "localhost:8080"],
)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"app": "signal.EXE"}, "excluded app"),
        ({"app": "TaxHelper"}, "excluded app"),
        ({"app": "Signal Analyzer"}, None),
        ({"title": "Re: [hr] leave"}, "excluded title"),
        ({"title": "Salary and review.xlsx"}, "excluded title"),
        ({"title": "Chrome"}, None),
        ({"url": "https://me@my.Bank.example:8443/login"}, "excluded URL"),
        ({"url": "bank.example"}, "excluded URL"),
        ({"url": "https://notbank.example/?from=bank.example"}, None),
        ({"url": "https://bank.example.org/"}, None),
        ({"url": "http://www.example.com/health/results"}, "excluded URL"),
        ({"url": "https://example.com/news"}, None),
        ({"url": "http://localhost:8080/admin"}, "excluded URL"),
        ({"url": "http://localhost:3000/admin"}, None),
    ],
)
def test_the_users_own_rules(fields, expected):
    assert rule(RULES, **fields) == expected


@settings(max_examples=200, derandomize=True, database=None, deadline=None)
@given(st.text("ab[]!\\(.^-:/@ ßİ", min_size=1).filter(str.strip))
def test_any_text_is_a_rule_that_matches_itself(text):
    assert rule(Exclusions([text], [text], [text]), title=f"x{text}x") == "excluded title"
