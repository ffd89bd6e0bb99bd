from hypothesis import given, settings
from hypothesis import strategies as st

from schemas.knowledge import Claim
from stages.knowledge.revision import settle, state_of


def claim(object, stated, **rest):
    fields = {"subject": "billing", "relation": "is led by", "voice": "owner"} | rest
    return Claim(object=object, stated=stated, **fields)


def held(claims, at):
    standings = settle(dict(enumerate(claims)))
    return {claims[number].object for number, standing in standings.items() if standing.holds(at)}


def states(claims):
    standings = settle(dict(enumerate(claims)))
    return [state_of(number, claim, standings) for number, claim in enumerate(claims)]


def test_a_revision_ends_its_predecessor_where_it_begins():
    claims = [claim("Ana", 10), claim("Ben", 50, since=30)]
    assert [held(claims, at) for at in (9, 29, 30)] == [set(), {"Ana"}, {"Ben"}]
    assert states(claims) == ["revised", "active"]


def test_the_past_learned_late_does_not_displace_the_present():
    claims = [claim("Ben", 40, since=30), claim("Ana", 50, since=10)]
    assert [held(claims, at) for at in (20, 60)] == [{"Ana"}, {"Ben"}]


def test_a_stand_in_hands_back():
    claims = [claim("Ana", 10), claim("Ben", 20, since=30, until=40)]
    assert [held(claims, at) for at in (25, 35, 45)] == [{"Ana"}, {"Ben"}, {"Ana"}]
    assert states(claims) == ["active", "active"]


def test_scopes_coexist():
    claims = [
        claim("Ana", 10, scope="EU"),
        claim("Ben", 20, scope="US"),
        claim("Cy", 30, scope="eu"),
    ]
    assert held(claims, 40) == {"Ben", "Cy"}


def test_a_relation_that_takes_many_is_supplemented_and_revised_one_object_at_a_time():
    claims = [claim(name, time, relation="uses") for time, name in enumerate(["Redis", "MySQL"])]
    assert held(claims, 5) == {"Redis", "MySQL"}
    claims.append(claim("Postgres", 6, relation="uses", replaces="mysql"))
    assert held(claims, 7) == {"Redis", "Postgres"}


def test_witnesses_who_disagree_are_in_dispute_until_the_owner_speaks():
    claims = [claim("Ana", 1, voice="source", witness="wiki"), claim("Ben", 2, voice="agent")]
    assert states(claims) == ["disputed", "disputed"]
    assert states([*claims, claim("Ana", 3)]) == ["revised", "revised", "active"]


def test_neither_an_agent_nor_a_guess_nor_sleep_overrules_the_owner():
    for rival in (
        claim("Ben", 20, voice="agent", since=15, change="revises"),
        claim("Ben", 20, confidence=0.3),
        claim("Ben", 20, voice="sleep", since=15),
    ):
        assert states([claim("Ana", 10), rival]) == ["disputed", "disputed"]


def test_retracting_a_revision_brings_back_its_predecessor():
    claims = [claim("Ana", 10), claim("Ben", 20, retracted=True)]
    assert states(claims) == ["active", "retracted"]


CLAIMS = st.lists(
    st.builds(
        claim,
        st.sampled_from("ABC"),
        st.integers(0, 9),
        since=st.none() | st.integers(0, 9),
        scope=st.sampled_from([None, "EU"]),
        voice=st.sampled_from(["owner", "source", "agent", "sleep"]),
    ),
    max_size=6,
)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(CLAIMS, st.integers(0, 10))
def test_two_answers_to_one_question_are_always_marked_as_rivals(claims, at):
    standings = settle(dict(enumerate(claims)))
    holding = [number for number, standing in standings.items() if standing.holds(at)]
    for one in holding:
        for other in holding:
            first, second = claims[one], claims[other]
            if first.scope == second.scope and first.object != second.object:
                assert other in standings[one].rivals
