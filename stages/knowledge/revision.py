"""Works out when each belief holds, from the claims as they were stated.

Claims are never rewritten. What holds is computed from all the claims of one *slot* (a subject, a
relation and a scope), so a claim can affect no other slot, and taking a claim away, by retraction
or erasure, brings back what it had displaced. Where two claims overlap in time, the newer one

    supplements   if the relation takes many objects ("uses", "knows"): both hold
    revises       if it has the standing to: the later start displaces the earlier
    contradicts   otherwise: both hold, and both are disputed
"""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from schemas.knowledge import BeliefState, Change, Claim
from stages.hashing import digest
from stages.knowledge.wording import Pattern

Span = tuple[float, float]
Slot = tuple[str, str, str]

# A claim this much less sure than the one it meets casts doubt on it, but cannot displace it.
_CONFIDENCE_GAP = 0.3
_TAKES_MANY = Pattern(r"""(?:is |are )?(?:an? )?(?:
    (?:dis)?likes?|loves?|hates?|enjoys?|knows?|speaks?|has|have|owns?|maintains?|manages?
    |contains?|includes?|supports?
    |requires?|needs?|uses?|calls?|imports?|blocks?|plays?|attends?|reviews?|mentors?|teach(?:es)?
    |wrote|visited|met|can
    |depends? on|works? (?:on|with)|contributes? to|(?:member|friend|part|parent|author) of
    |friends with|allergic to
    |interested in|related to|responsible for|tagged|is an?)""")


@dataclass(slots=True)
class Standing:
    """When a claim holds, and how it stands to the others of its slot, by their numbers."""

    spans: list[Span]
    revised_by: list[int] = field(default_factory=list)
    rivals: list[int] = field(default_factory=list)

    def holds(self, at: float) -> bool:
        return any(start <= at < end for start, end in self.spans)


def name_key(name: str) -> str:
    """ "The Billing_Service" and "billing service" are one name."""
    return re.sub(r"^the ", "", " ".join(name.casefold().replace("_", " ").split()))


def slot_of(claim: Claim) -> Slot:
    relation = re.sub(r"^(?:is|are) (?!an?$)", "", name_key(claim.relation).replace("-", " "))
    return name_key(claim.subject), relation, name_key(claim.scope or "")


def settle(claims: Mapping[int, Claim]) -> dict[int, Standing]:
    """The standing of every claim, by its number."""
    standings = {number: Standing([]) for number in claims}
    slots: dict[Slot, list[int]] = {}
    for number in sorted(claims, key=lambda number: (claims[number].stated, number)):
        claim = claims[number]
        if claim.retracted:
            continue
        standings[number].spans = [_stated_span(claim)]
        earlier = slots.setdefault(slot_of(claim), [])
        for other in earlier:
            if _overlap(standings[number].spans, standings[other].spans):
                _meet(number, other, claims, standings)
        earlier.append(number)
    return standings


def disputed_by(number: int, standings: Mapping[int, Standing], at: float) -> list[int]:
    if not standings[number].holds(at):
        return []
    return [rival for rival in standings[number].rivals if standings[rival].holds(at)]


def state_of(number: int, claim: Claim, standings: Mapping[int, Standing]) -> BeliefState:
    """How a claim stands at the end of its own span. No clock is read, so a replay agrees."""
    if claim.retracted:
        return "retracted"
    standing = standings[number]
    if not standing.spans or standing.spans[-1][1] < _stated_span(claim)[1]:
        return "revised"
    last_instant = math.nextafter(standing.spans[-1][1], -math.inf)
    return "disputed" if disputed_by(number, standings, last_instant) else "active"


def bearing(new: Claim, old: Claim) -> Change:
    """How a claim bears on an earlier one of its slot that it overlaps."""
    same_object = name_key(new.object) == name_key(old.object)
    if new.replaces is not None and not same_object:
        if name_key(new.replaces) != name_key(old.object):
            return "supplements"
        return "revises" if _may_overrule(new, old) else "contradicts"
    if same_object:
        return "revises" if _may_overrule(new, old) else "supplements"
    if new.change == "revises":
        return "revises" if _may_overrule(new, old) else "contradicts"
    if new.change:
        return new.change
    if old.change == "supplements" or takes_many(new.relation):
        return "supplements"
    if not _may_overrule(new, old) or new.confidence < old.confidence - _CONFIDENCE_GAP:
        return "contradicts"
    if new.start == old.start and old.voice != "sleep":
        return "contradicts"
    # Two witnesses who simply disagree are not a change, unless one says when it happened.
    same_witness = (new.voice, new.witness) == (old.voice, old.witness)
    outranks = new.voice == "owner" or old.voice == "sleep"
    return "revises" if new.since is not None or same_witness or outranks else "contradicts"


def confirmed_by(
    new: Claim, claims: Mapping[int, Claim], standings: Mapping[int, Standing]
) -> int | None:
    """The belief of the same slot that a claim merely repeats, if there is one."""
    start, end = _stated_span(new)
    for number, old in claims.items():
        if name_key(old.object) != name_key(new.object) or new.replaces is not None:
            continue
        # A claim of its own is needed to settle a dispute, or to say more than was said.
        if disputed_by(number, standings, start) and (new.voice == "owner" or new.change):
            continue
        if old.voice != new.voice and (new.voice == "owner" or "sleep" in (old.voice, new.voice)):
            continue
        holds_then = any(since <= start < until for since, until in standings[number].spans)
        if holds_then and (new.until is None or end == old.until):
            return number
    return None


def strengthened(old: Claim, new: Claim) -> Claim:
    """A second witness halves the doubt at best. One who repeats themselves adds nothing."""
    confidence = max(old.confidence, new.confidence)
    witness = f"{new.voice}:{new.witness}"
    if witness == f"{old.voice}:{old.witness}" or (mark := _mark(witness)) in old.seconded_by:
        return old.model_copy(update={"confidence": confidence})
    confidence += (1 - confidence) * min(old.confidence, new.confidence) / 2
    return old.model_copy(
        update={"confidence": round(confidence, 3), "seconded_by": [*old.seconded_by, mark]}
    )


def _mark(witness: str) -> str:
    return digest(witness, size=4).hex()


def takes_many(relation: str) -> bool:
    return _TAKES_MANY.whole(name_key(relation).replace("-", " ")) is not None


def sentence(claim: Claim) -> str:
    scope = f" ({claim.scope})" if claim.scope else ""
    return f"{claim.subject} {claim.relation.replace('_', ' ')} {claim.object}{scope}"


def _may_overrule(new: Claim, old: Claim) -> bool:
    if new.voice == "sleep":
        return old.voice == "sleep"
    return not (new.voice == "agent" and old.voice == "owner")


def _meet(
    new: int, old: int, claims: Mapping[int, Claim], standings: Mapping[int, Standing]
) -> None:
    change = bearing(claims[new], claims[old])
    if change == "contradicts":
        standings[new].rivals.append(old)
        standings[old].rivals.append(new)
    elif change == "revises":
        winner, loser = (old, new) if _is_older_news(claims[new], claims[old]) else (new, old)
        standings[loser].spans = _without(standings[loser].spans, _stated_span(claims[winner]))
        standings[loser].revised_by.append(winner)


def _is_older_news(new: Claim, old: Claim) -> bool:
    """The past, learned late, ends where the known present began."""
    insists = new.change == "revises" or new.replaces is not None
    return not insists and old.since is not None and new.start < old.since


def _stated_span(claim: Claim) -> Span:
    return claim.start, math.inf if claim.until is None else claim.until


def _overlap(spans: list[Span], others: list[Span]) -> bool:
    return any(start < stop and begin < end for start, end in spans for begin, stop in others)


def _without(spans: list[Span], gap: Span) -> list[Span]:
    pieces = (
        piece
        for start, end in spans
        for piece in ((start, min(end, gap[0])), (max(start, gap[1]), end))
    )
    return [(start, end) for start, end in pieces if start < end]
