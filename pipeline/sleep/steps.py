"""The steps of a sleep, in order. A later one sees what the earlier ones have stored."""

from typing import Any

from pipeline.sleep import projects, regularities, schemas
from pipeline.sleep.step import Step

STEPS: list[Step[Any, Any]] = [
    schemas.STEP,
    projects.STEP,
    regularities.STEP,
]


def step_named(name: str) -> Step[Any, Any]:
    return {step.name: step for step in STEPS}[name]
