"""Two things about a text that matter whatever the cue's words are. The word index keeps them."""

import re

ASKS = "?"
DATED = "@"

_QUESTION = re.compile(r"\w[?？](?!\w+=)")
_DATE = re.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|ago|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
    r"|(?:last|next|this|past) (?:week|weekend|month|year|night|morning|spring|summer|autumn|fall"
    r"|winter)|january|february|march|april|(?:in|\d) may|may \d+|june|july|august|september"
    r"|october|november|december|(?:19|20)\d\d)\b"
)


def traits(text: str) -> list[str]:
    """ASKS if it puts a question, and DATED if it says when something is."""
    found = [ASKS] if _QUESTION.search(text) else []
    return [*found, DATED] if _DATE.search(text.lower()) else found
