import pytest

DAY = [{"text": "Drafted the grant budget", "app": "Sheets"}, {"text": "Lunch with Ada"}]
COMMIT = "9fceb02d0ae598e95dc970b74767f19372d61af8"


@pytest.mark.parametrize(
    "cue", ["what was I working on", "What did I do?", "which files did I open yesterday"]
)
def test_a_question_about_oneself_with_no_subject_gives_the_last_day(ask, cue):
    ask.knows(DAY)
    ask.knows(["A reminder from the future"], first_hour=24 * 300)
    answer = ask.answer(cue, at="2026-03-03T12:00")
    assert answer.digest and [m.text for m in answer.memories] == [row["text"] for row in DAY]
    assert (answer.period.since[:10], answer.period.until[:10]) == ("2026-03-02", "2026-03-03")


def test_the_last_day_is_that_of_the_app_that_is_named(ask):
    ask.knows(DAY)
    ask.knows(["Called the plumber"], first_hour=48)
    assert ask("what did I do in Sheets") == [DAY[0]["text"]]


@pytest.mark.parametrize("cue", ["work", "open files", "what did I read about Roman history"])
def test_a_cue_with_a_subject_is_searched(ask, cue):
    ask.knows(["Future of work", "Too many open files"])
    answer = ask.answer(cue)
    assert answer.memories and not answer.digest


@pytest.mark.parametrize(
    ("cue", "place"), [("80070005", 0), ("0x80070005", 0), (COMMIT[:7], 2), (COMMIT[:10], 2)]
)
def test_a_code_is_found_by_the_part_that_people_quote(ask, cue, place):
    texts = ["Setup stopped: 0x80070005", "Setup stopped: 0x80070002", f"Reverted {COMMIT}"]
    ask.knows(texts)
    assert ask(cue)[0] == texts[place]


def test_a_time_after_a_quoted_one_is_still_read(ask):
    ask.knows(["Black Friday deals on monitors"])
    answer = ask.answer('"Black Friday" deals last week', at="2026-03-11")
    assert (answer.period.words, answer.outcome) == ("last week", "found")


def test_a_filter_that_names_nothing_is_pointed_out(ask):
    ask.knows(DAY)
    assert ask.answer("budget", app="shets").warnings == [
        "no memory has the app 'shets'; the nearest is 'Sheets'"
    ]
    assert "'moment'" in ask.answer("budget", kind="moments").warnings[0]
    assert ask.answer("volcano", app="sheets").warnings == []
