"""Follows each failed command to what came of it.

A failure ends when the same command succeeds in the same place, or a corrected form of it does.
What was done in between is weighed in `steps.py`.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from schemas.times import DAY, HOUR, MINUTE
from schemas.work import Act, Episode, Quote
from stages.work.commands import command
from stages.work.errors import Error
from stages.work.steps import Between, same_place
from stages.work.terminals import Run, runs_of

FIXED_WITHIN = DAY
"""A success that comes later than this after the last failure is not put down to anything."""
COMMITTED_WITHIN = 20 * MINUTE
"""How long after the success a commit may still be the fix."""
_CORRECTED_WITHIN = HOUR
_RUNS_FOLLOWED = 300
# After so many other commands in its terminal, a similar one is no longer a correction.
_RUNS_TO_CORRECT = 12


def find_episodes(acts: Sequence[Act]) -> list[Episode]:
    """One for each failure, with its repeats. The acts are in order of time."""
    runs, times = runs_of(acts), [act.time for act in acts]
    told: set[int] = set()
    episodes = []
    for place, run in enumerate(runs):
        if run.outcome == "failure" and run.act.event not in told:
            episode = _Story(run, acts, times).follow(runs[place + 1 : place + _RUNS_FOLLOWED])
            told.update(episode.retries)
            episodes.append(episode)
    return episodes


def _error(run: Run) -> Error | None:
    return Error(run.output.text) if run.output and run.output.text.strip() else None


def _quote(run: Run) -> Quote:
    return Quote(kind="command", text=run.text, event=run.act.event)


class _Story:
    def __init__(self, failure: Run, acts: Sequence[Act], times: Sequence[float]) -> None:
        self._failure = failure
        self._acts, self._times = acts, times
        self._error = _error(failure)
        self._episode = Episode(
            time=failure.act.time,
            command=_quote(failure),
            folder=failure.act.folder,
            exit=failure.act.exit,
            output=failure.output if self._error else None,
        )

    def follow(self, later: Sequence[Run]) -> Episode:
        episode, last = self._episode, self._failure
        done: list[Run] = []
        # The steps after which the error gave way to another. They count once that one is fixed.
        progress: tuple[list[Quote], list[Quote]] | None = None
        for place, run in enumerate(later):
            if run.act.time - last.act.time > FIXED_WITHIN:
                break
            again = self._is_retry(run, last, done)
            if not (again or self._is_correction(run, last, done, later[place + 1 :])):
                done.append(run)
                continue
            if run.outcome is None:
                continue
            steps, pages = self._between(last, done, run).weigh(corrected=not again)
            if run.outcome == "success":
                episode.steps, episode.pages = progress or (steps, pages)
                episode.check = _quote(run)
                break
            if self._fails_alike(run):
                episode.retries.append(run.act.event)
                episode.tried += [steps] if steps else []
                progress = None
            elif not again and not self._is_repeated(run, later[place + 1 :]):
                continue  # A wrong guess at the command, which changed nothing.
            elif progress is None:
                progress = steps, pages
            last, done = run, []
        if not episode.check and progress is None:
            self._settle_by_commit(last)
        return episode

    def _settle_by_commit(self, last: Run) -> None:
        """It was not run again, but a commit soon after says that it is fixed."""
        first = bisect_left(self._times, last.act.time)
        around = self._acts[first : bisect_right(self._times, last.end + _CORRECTED_WITHIN)]
        episode = self._episode
        if commit := Between(last, episode.output, self._error, (), last, around).claimed_fix():
            episode.steps, episode.check = [commit], commit

    def _fails_alike(self, run: Run) -> bool:
        error = _error(run)
        if error and not self._error:
            self._error, self._episode.output = error, run.output
        return not (error and self._error) or self._error.is_same(error)

    def _is_retry(self, run: Run, last: Run, done: Sequence[Run]) -> bool:
        if not any(command(run.text).covers(command(r.text)) for r in (self._failure, last)):
            return False
        if same_place(run.act, last.act):
            return True
        # In another folder it is another job, unless being in the wrong one was the error.
        moved = done and command(done[-1].text).program == "cd" and self._error
        return bool(moved and self._between(last, done, run).was_in_wrong_folder())

    def _is_correction(
        self, run: Run, last: Run, done: Sequence[Run], later: Sequence[Run]
    ) -> bool:
        if not same_place(run.act, last.act) or run.act.time - last.end > _CORRECTED_WITHIN:
            return False
        if sum(same_place(other.act, last.act) for other in done) > _RUNS_TO_CORRECT:
            return False
        printed = last.output.text if last.output else ""
        if not command(run.text).corrects(command(last.text), printed):
            return False
        # `terraform init -upgrade`, and then `terraform init` again: the first was a step.
        soon = [r for r in later[:3] if r.act.time - run.end < 5 * MINUTE]
        return run.outcome != "success" or not any(self._is_retry(r, last, ()) for r in soon)

    @staticmethod
    def _is_repeated(run: Run, later: Sequence[Run]) -> bool:
        return any(other.text == run.text for other in later[:_RUNS_TO_CORRECT])

    def _between(self, last: Run, done: Sequence[Run], retry: Run) -> Between:
        grace = COMMITTED_WITHIN if retry.outcome == "success" else 0
        first = bisect_left(self._times, last.act.time)
        around = self._acts[first : bisect_right(self._times, retry.end + grace)]
        return Between(self._failure, self._episode.output, self._error, done, retry, around)
