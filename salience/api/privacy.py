"""Keeping things out of a mind, and taking them out again."""

from typing import TYPE_CHECKING, cast

from salience.api.base import Caller, When

if TYPE_CHECKING:
    from schemas.operations.privacy import Recording


class PrivacyMethods(Caller):
    def pause(self, *, seconds: float | None = None, until: When | None = None) -> "Recording":
        """Skip every event dated from now until `unpause`, whenever it arrives."""
        return cast("Recording", self._call("pause", seconds=seconds, until=until))

    def unpause(self) -> "Recording":
        """End this mind's pause."""
        return cast("Recording", self._call("unpause"))
