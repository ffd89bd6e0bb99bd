"""Asking a question."""

from typing import TYPE_CHECKING, cast

from salience.api.base import Caller, When

if TYPE_CHECKING:
    from schemas.operations.recall import Answer


class RecallMethods(Caller):
    def recall(
        self,
        cue: str,
        k: int = 7,
        *,
        since: When | None = None,
        until: When | None = None,
        app: str | None = None,
        kind: str | None = None,
        at: When | None = None,
        peek: bool = False,
    ) -> "Answer":
        """Up to `k` different memories that answer the cue. `peek` strengthens none of them."""
        answer = self._call(
            "recall", cue=cue, k=k, since=since, until=until, app=app, kind=kind, at=at, peek=peek
        )
        return cast("Answer", answer)
