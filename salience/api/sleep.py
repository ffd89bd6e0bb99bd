"""Sleeping, and what comes of it."""

from typing import TYPE_CHECKING, cast

from salience.api.base import Caller, When

if TYPE_CHECKING:
    from schemas.operations.review import Brief
    from schemas.sleep import SleepReport


class SleepMethods(Caller):
    def sleep(
        self, at: When | None = None, *, if_due: bool = False, due: str | None = None
    ) -> "SleepReport":
        """Learn schemas, projects and narratives from what is new, and say what happened."""
        return cast("SleepReport", self._call("sleep", at=at, if_due=if_due, due=due))

    def sleeps(self, limit: int = 10) -> "list[SleepReport]":
        """The reports of the latest sleeps, newest first."""
        return cast("list[SleepReport]", self._call("list_sleeps", limit=limit).reports)

    def brief(self, at: When | None = None) -> "Brief":
        """What the last day of activity went to, what was learned and what is unfinished."""
        return cast("Brief", self._call("get_brief", at=at))
