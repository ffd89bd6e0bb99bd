"""Telling that nothing in the store is about a cue."""

from stages.attend.library import Search
from stages.attend.relevance import Candidates
from stages.geometry import Mask


def is_about(search: Search, candidates: Candidates, eligible: Mask) -> bool:
    return bool(eligible.any())
