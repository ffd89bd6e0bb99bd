"""A method is an error and the steps that fixed it, with a record of how often they did."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache

from schemas.work import Episode, MethodDetails, MethodState, Quote
from stages.work.commands import command
from stages.work.errors import Error

_EPISODES_KEPT = 3
_ERROR_LINES_SHOWN = 2
_LEADS = {"command": "", "corrected": "instead: ", "edit": "edit: ", "commit": "commit: "}
_SETTINGS_FILE = re.compile(r"\.(?:json|toml|ya?ml|ini|cfg|conf|lock|env|config\.\w+)$")
_STATES: tuple[MethodState, ...] = ("accepted", "candidate", "deferred", "rejected")


@lru_cache(maxsize=4096)
def _parsed(text: str) -> Error:
    return Error(text)


def error_of(episode: Episode) -> Error:
    return _parsed(episode.output.text if episode.output else "")


def fits(episode: Episode, error: Error) -> bool:
    """Whether what fixed that episode is meant for this error."""
    known = error_of(episode)
    # An edit mends one place in the code. The same error from other files is another fault.
    ours, theirs = known.source_files, error.source_files
    if ours and theirs and ours.isdisjoint(theirs) and _edits_code(episode.steps):
        return False
    named = [word for step in episode.steps for word in _wording(step, episode)]
    return known.is_same(error, named)


def _edits_code(steps: Sequence[Quote]) -> bool:
    """A change to settings alone holds for every file."""
    files = [name for step in steps for name in step.files]
    is_edit = all(step.kind in ("edit", "commit") for step in steps)
    return is_edit and not (files and all(_SETTINGS_FILE.search(name) for name in files))


def _wording(step: Quote, episode: Episode) -> list[str]:
    if step.kind == "corrected":
        return list(set(step.text.split()) ^ set(episode.command.text.split()))
    return [name.rpartition("/")[2] for name in step.files] or [step.text]


def applies(method: MethodDetails, error: Error) -> bool:
    return any(fits(episode, error) for episode in method.episodes)


def recurs_in(method: MethodDetails, episode: Episode) -> bool:
    """Where an error was not recorded, only the same command failing in the same way counts."""
    if episode.output and any(known.output for known in method.episodes):
        return applies(method, error_of(episode))
    return any(
        (command(known.command.text).tokens, known.folder, known.exit)
        == (command(episode.command.text).tokens, episode.folder, episode.exit)
        for known in method.episodes
    )


def _remedy(steps: Sequence[Quote]) -> set[tuple[str, ...]]:
    """What was done, but for the pids and ids that differ each time."""
    commands = [step for step in steps if step.kind in ("command", "corrected")]
    return {
        tuple("#" if _is_passing(token) else token for token in command(step.text).tokens)
        for step in commands or [step for step in steps if step.kind == "commit"] or steps
    }


def _is_passing(token: str) -> bool:
    is_hex = len(token) >= 8 and not token.strip("0123456789abcdef-")
    return is_hex or (token.isdigit() and len(token) >= 3)


def steps_of(method: MethodDetails) -> list[Quote]:
    """The fewest steps that have been enough, as they were last taken."""
    return min(reversed(method.episodes), key=lambda episode: len(_remedy(episode.steps))).steps


def learn(methods: list[MethodDetails], episodes: Iterable[Episode]) -> list[int]:
    """Weigh episodes against the methods, or add some. Returns the places of those they bear on.

    Learning the same episode again changes nothing.
    """
    # An episode can bear only on a method that has its event or one of its steps.
    having: dict[Hashable, set[int]] = defaultdict(set)

    def index(places: Iterable[int]) -> None:
        for place in places:
            for key in (*methods[place].worked, *_remedy(steps_of(methods[place]))):
                having[key].add(place)

    index(range(len(methods)))
    touched: set[int] = set()
    for episode in episodes:
        if episode.is_fixed or episode.tried:
            steps = (step for some in (episode.steps, *episode.tried) for step in _remedy(some))
            related = having[episode.command.event].union(*(having[step] for step in steps))
            index(places := _weigh(methods, sorted(related), episode))
            touched.update(places)
    return sorted(touched)


def _weigh(methods: list[MethodDetails], related: Sequence[int], episode: Episode) -> list[int]:
    event, touched = episode.command.event, []
    taken = _remedy(episode.steps) if episode.is_fixed else set()
    credited = False
    for place in related:
        method = methods[place]
        is_own = event in method.worked
        if not (is_own or recurs_in(method, episode)):
            continue
        remedy = _remedy(steps_of(method))
        if is_own or (taken and not credited and (remedy <= taken or taken <= remedy)):
            if taken:
                _credit(method, episode)
            credited = True
        elif tries := [steps for steps in episode.tried if remedy <= _remedy(steps)]:
            method.failed[tries[0][0].event] = episode.time
        else:
            continue
        touched.append(place)
    if taken and not credited:
        methods.append(MethodDetails(episodes=[episode], worked={event: episode.time}))
        touched.append(len(methods) - 1)
    return touched


def _credit(method: MethodDetails, episode: Episode) -> None:
    event = episode.command.event
    if any(event in known.retries for known in method.episodes):
        return  # The end of a story that is known from its beginning.
    for retry in episode.retries:
        method.worked.pop(retry, None)
    method.worked[event] = episode.time
    for steps in episode.tried:
        method.failed.pop(steps[0].event, None)
    others = [
        known for known in method.episodes if known.command.event in method.worked.keys() - {event}
    ]
    episodes = sorted([*others, episode], key=lambda known: (known.time, known.command.event))
    method.episodes = episodes
    simplest = steps_of(method)
    method.episodes = [
        known
        for known in episodes
        if known.steps is simplest or known in episodes[-_EPISODES_KEPT:]
    ]


def state_of(method: MethodDetails) -> MethodState:
    if method.ruling:
        return method.ruling
    worked, failed = len(method.worked), len(method.failed)
    if failed >= 2 and failed > worked:
        return "rejected"
    if failed and (
        worked <= 2 * failed or max(method.failed.values()) > max(method.worked.values())
    ):
        return "deferred"
    return "accepted" if worked >= 2 else "candidate"


def rank(method: MethodDetails) -> tuple[int, int, float]:
    """The best proven sorts first."""
    margin = len(method.worked) - len(method.failed)
    return _STATES.index(state_of(method)), -margin, -max(method.worked.values())


def statement(*episodes: Episode) -> str | None:
    """The error as it was last printed, if it ever was recorded."""
    stated = [error_of(episode).stated for episode in episodes if episode.output]
    return "\n".join(stated[-1][:_ERROR_LINES_SHOWN]) if stated else None


def check_of(episode: Episode) -> str:
    was_run = episode.check and episode.check.kind == "command"
    return episode.check.text if episode.check and was_run else episode.command.text


def wording(method: MethodDetails) -> str:
    """Every command stands on a line of its own, exactly as it was run."""
    latest = method.episodes[-1]
    worked, failed = len(method.worked), len(method.failed)
    steps = [f"  {_LEADS[step.kind]}{step.text}" for step in steps_of(method)]
    record = (
        "Worked once." if worked + failed == 1 else f"Worked {worked} of {worked + failed} times."
    )
    problem = statement(*method.episodes) or f"`{latest.command.text}` fails"
    return "\n".join([f"Fix for: {problem}", *steps, f"Check: {check_of(latest)}", record])
