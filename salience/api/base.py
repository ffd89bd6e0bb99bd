"""What the method groups have in common."""

from abc import ABC, abstractmethod
from datetime import date
from typing import Any

When = str | float | date
"""ISO 8601, Unix seconds, a date or a datetime, or words such as "yesterday"."""


class Caller(ABC):
    @abstractmethod
    def _call(self, operation: str, /, **arguments: object) -> Any:
        """Carry out an operation. An argument that is None takes its default."""
