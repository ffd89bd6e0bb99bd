import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from schemas.event import Event
from schemas.marks import GUTTER, signed
from stages.perceive.echo import strip_own_output, without_own_output

MEMORY = {"text": "the walrus handshake failed " * 9, "provenance": "observed"}
ANSWER = {"outcome": "found", "memories": [MEMORY | {"sources": [], "events": ["e1"]}]}
FOR_PEOPLE = f"{GUTTER} 1. Tuesday 09:12  Terminal\n{GUTTER}    the walrus handshake failed"
ABOVE, BELOW = "me@box:~$ make\nBuild failed: missing libfoo", "me@box:~$ ls\nnotes.txt"


def wrapped(text, width):
    return "\n".join(re.findall(f".{{1,{width}}}", text))


@pytest.mark.parametrize(
    "ours",
    [
        FOR_PEOPLE,
        f"me@box:~$ salience recall walrus\n{FOR_PEOPLE}",
        "me@box:~$ salience recall walrus\n" + FOR_PEOPLE.replace(GUTTER, ":"),
        f"➜  shop git:(main) ✗ salience recall walrus\n{FOR_PEOPLE}",
        "❯ .venv/bin/salience status\n3 events",
        signed(json.dumps(ANSWER)),
        signed(json.dumps({"summary": "walrus"})),
        json.dumps(ANSWER, indent=2),
        wrapped(f"{GUTTER} 1. Tuesday\n{GUTTER}    {MEMORY['text']}", 60),
        wrapped(signed(json.dumps({"memories": [MEMORY | {"events": ["e1"] * 300}]})), 60),
        "me@box:~$ salience recall walrus\n| 1. Tuesday\n|    $ make walrus\n|    it failed",
        *(wrapped(signed(json.dumps(ANSWER)), width) for width in (60, 79, 80, 132)),
    ],
)
def test_a_terminal_keeps_every_line_but_ours(ours):
    assert strip_own_output(f"{ABOVE}\n{ours}\n{BELOW}") == f"{ABOVE}\n{BELOW}"


@pytest.mark.parametrize("ours", [FOR_PEOPLE, signed(json.dumps(ANSWER))])
def test_what_follows_our_output_stays_without_a_prompt_between(ours):
    screen = f'$ salience recall walrus\n{ours}\n{{"theirs": 1}}\nBuild failed\n$ ls'
    assert strip_own_output(screen) == '{"theirs": 1}\nBuild failed\n$ ls'


def test_a_flattened_screen_loses_our_command_too():
    assert strip_own_output(f"Build failed $ salience recall walrus {GUTTER} 1.") == "Build failed "


def test_a_context_block_that_comes_back_in_a_prompt_is_dropped(mind):
    mind.ingest([{"time": "2026-01-05T09:00:00Z", "text": "The walrus handshake failed"}])
    mind.tell("Remember that I prefer short answers")
    block = mind.context("walrus handshake").text
    assert "walrus" in block
    assert strip_own_output(f"{block.strip()}\nWhy did it fail?") == "Why did it fail?"


def test_the_pane_beside_ours_stays():
    assert strip_own_output(f"{GUTTER} walrus  │ def main():") == "│ def main():"


@pytest.mark.parametrize(
    "text",
    [
        "$ pip install salience\nSuccessfully installed\n$ cd salience && ls\nREADME.md\n$",
        "salience is what makes a thing stand out",
        json.dumps({"a": {"b": {"events": [1]}}}, indent=3),
        json.dumps({"a": {"b": {"events": [1]}}}, indent=4),
        "┊   ┊   return 1",
    ],
)
def test_other_text_is_untouched(text):
    assert strip_own_output(text) is text


@pytest.mark.parametrize(
    "fields",
    [
        {"kind": "snapshot", "title": "Terminal", "text": f"$ salience now\n{FOR_PEOPLE}\n$ "},
        {"kind": "command", "text": "salience erase --match walrus"},
        {"kind": "command", "text": "cd ~ && python3 -m salience recall walrus | less"},
        {"title": "salience recall walrus"},
        {"title": f"walrus {GUTTER} Salience - Firefox", "text": "the walrus handshake failed"},
    ],
)
def test_an_event_that_shows_only_us_is_dropped(fields):
    assert without_own_output(Event(time=1, **fields)) is None


PIECES = [
    *FOR_PEOPLE.split(" "),
    *json.dumps(ANSWER).split(" "),
    "\n",
    "$ ",
    "salience now",
    "   }",
]


@settings(max_examples=300, derandomize=True, database=None, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=30).map("".join))
def test_a_second_pass_finds_nothing_more(text):
    once = strip_own_output(text)
    assert GUTTER not in once
    assert strip_own_output(once) == once
