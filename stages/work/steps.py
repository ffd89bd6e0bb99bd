"""Tells, of all that was done between a failure and its retry, what had to do with it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from schemas.times import HOUR, MINUTE
from schemas.work import Act, Quote
from stages.work.commands import command, shared_words
from stages.work.errors import Error
from stages.work.terminals import TERMINAL, Run

_MOST_STEPS = 6
_MOST_PAGES = 2
_MOST_FILES = 5
# With nothing to tie it to the error, a step must come shortly before the retry.
_RECENT = HOUR
# A commit that shares no word with the failure must come this soon after the success.
_PROMPTLY = 10 * MINUTE
_FILE_NAME = re.compile(r"[\w.-]*\w\.[A-Za-z]\w{0,7}\b|\b(?:Makefile|Dockerfile|Gemfile)\b")
_WRONG_FOLDER = re.compile(
    r"(?i)not a git repo|(?:not|n't) (?:find|read|open|contain)|no such file|not found|no \w+ found"
    r"|no configuration|ENOENT"
)
_SERVICE = re.compile(r"\b(?:(?:re)?start|stop|p?kill|killall|login|up|prune|sysctl|install)\b")
_SYSTEM_WIDE = re.compile(r"\b(?:(?:re)?start|stop|p?kill|killall|login|up|prune|sysctl)\b")
_PASSES_BY_ITSELF = re.compile(
    r"(?i)\b(?:50[234]|429)\b|timed? ?out|temporar|rate limit|try again|reset by peer|ECONNRESET"
)
_UNFINISHED = re.compile(r"(?i)\b(?:wip|try|trying|attempt|investigat\w+|debug\w*|repro\w*)\b")
_FIXES = re.compile(r"(?i)\b(?:fix\w*|repair|resolve|correct|handle|avoid|pin|workaround)\b")


class _Tie(IntEnum):
    NONE = 0
    POSSIBLE = 1
    """It changed something in the same place."""
    LIKELY = 2
    """And it is the kind of thing that repairs, or uses the tool that failed."""
    NAMED = 3
    """It shares a word with the error."""


def same_place(one: Act, other: Act) -> bool:
    """Where a recorder does not say, they are taken to be."""
    if one.folder and other.folder:
        return one.folder == other.folder
    return not (one.session and other.session) or one.session == other.session


def _is_within(folder: str, repository: str) -> bool:
    """One recorder writes ~/code/shop, and another /home/kim/code/shop or just shop."""
    name = repository.rstrip("/").rpartition("/")[2]
    return not (folder and name) or name in folder.split("/")


@dataclass(frozen=True, slots=True)
class Between:
    failure: Run
    output: Quote | None
    error: Error | None
    runs: Sequence[Run]
    retry: Run
    acts: Sequence[Act]

    @property
    def _stated(self) -> str:
        return "\n".join(self.error.stated) if self.error else ""

    @property
    def _printed(self) -> str:
        return self.output.text if self.output else ""

    def was_in_wrong_folder(self) -> bool:
        is_next = self.retry.act.session == self.failure.act.session and len(self.runs) <= 4
        is_missing_tool = "command not found" in self._stated
        return is_next and not is_missing_tool and bool(_WRONG_FOLDER.search(self._stated))

    def weigh(self, corrected: bool) -> tuple[list[Quote], list[Quote]]:
        """The steps in order, and the pages that were read about it."""
        ties = [(run, self._tie(run)) for run in self.runs]
        best = max((tie for _, tie in ties), default=_Tie.NONE)
        commits = self._commits(has_rival=corrected or best >= _Tie.LIKELY)
        edits = [] if corrected or best >= _Tie.LIKELY else self._edits(commits)
        least = (
            _Tie.LIKELY if corrected or commits or edits or best >= _Tie.LIKELY else _Tie.POSSIBLE
        )
        kept = self._without_strangers([(run, tie) for run, tie in ties if tie >= least], corrected)
        kept = [run for run, tie in ties if run in kept or (tie and self._goes_with(run, kept))]
        steps = [Quote(kind="command", text=run.text, event=run.act.event) for run in kept]
        steps = list({step.text: step for step in steps}.values())[-_MOST_STEPS:]
        if corrected:
            steps.append(Quote(kind="corrected", text=self.retry.text, event=self.retry.act.event))
        steps = edits + steps + commits
        return steps, self._pages(steps)

    def _goes_with(self, run: Run, steps: Sequence[Run]) -> bool:
        """`rbenv local` goes with `rbenv install`, and `nano .env` with `cp example .env`."""
        this, others = command(run.text), [command(step.text) for step in steps]
        if this.edits:
            return any(this.core[-1] in other.core for other in others)
        is_special = this.program not in ("git", command(self.retry.text).program)
        is_plain = not (this.repairs or this.may_only_look)
        return is_special and is_plain and any(this.program == o.program for o in others)

    def claimed_fix(self) -> Quote | None:
        for act in self.acts:
            if act.is_commit and _is_within(self.failure.act.folder, act.folder or act.title):
                shared = shared_words(act.text, self._stated)
                if _FIXES.search(act.text) and shared >= 2 and not _UNFINISHED.search(act.text):
                    return _commit(act)
        return None

    def _tie(self, run: Run) -> _Tie:
        act, failed = run.act, self.failure.act
        this, that = command(run.text), command(self.failure.text)
        if this.only_looks or run.outcome == "failure":
            return _Tie.NONE
        moved = not same_place(self.retry.act, failed)
        if this.program == "cd" and "&&" not in this.core:
            return _Tie.NAMED if moved and run is self.runs[-1] else _Tie.NONE
        same_shell = act.session == self.retry.act.session
        if this.is_routine and not (this.program == that.program == "git"):
            return _Tie.NONE
        if this.stays_in_its_shell and not same_shell:
            return _Tie.NONE
        arguments = " ".join(this.core[this.program == that.program :] or this.tokens)
        named = shared_words(arguments, self._printed if this.edits else self._stated)
        if not (same_place(act, failed) or (act.session and same_shell)):
            if not (this.repairs and _SERVICE.search(run.text)):
                return _Tie.NONE
            is_system_wide = _SYSTEM_WIDE.search(run.text)
            return _Tie.NAMED if named else _Tie.POSSIBLE if is_system_wide else _Tie.NONE
        if named:
            return _Tie.POSSIBLE if this.may_only_look else _Tie.NAMED
        if self.retry.act.time - run.end > _RECENT:
            return _Tie.NONE
        if this.edits or this.may_only_look:
            return _Tie.POSSIBLE
        if this.repairs or (this.program == that.program and not this.is_routine):
            return _Tie.LIKELY
        return _Tie.NONE if _PASSES_BY_ITSELF.search(self._stated) else _Tie.POSSIBLE

    def _without_strangers(self, ties: list[tuple[Run, _Tie]], corrected: bool) -> list[Run]:
        """Beside a step that names the error, another must have something in common with it."""
        named = [run for run, tie in ties if tie == _Tie.NAMED]
        if not (named or corrected):
            possible = all(tie == _Tie.POSSIBLE for _, tie in ties)
            return [run for run, _ in ties][-1 if possible else 0 :]
        anchors = [*named, self.failure]
        return [
            run
            for run, tie in ties
            if tie == _Tie.NAMED or any(_belong_together(run, anchor) for anchor in anchors)
        ]

    def _commits(self, has_rival: bool) -> list[Quote]:
        """The commit most like the failure or, failing that and any other step, the nearest."""
        if self.retry.outcome != "success":
            return []
        folder = self.failure.act.folder
        about = f"{self._stated}\n{self.failure.text}"
        scored = []
        for act in self.acts:
            if act.is_commit and _is_within(folder, act.folder or act.title):
                names = [name.rpartition("/")[2] for name in act.files]
                in_error = any(name in self._printed for name in names)
                score = shared_words(act.text, about) + 2 * in_error + bool(_FIXES.search(act.text))
                distance = abs(act.time - self.retry.end)
                was_open = any(name in seen.title for seen in self._seen() for name in names)
                is_likely = distance < _PROMPTLY and (was_open or not names or score > 0)
                if score >= 2 or (not has_rival and (score or is_likely)):
                    scored.append((score, -distance, act.event, act))
        return [_commit(act) for *_, act in sorted(scored, key=lambda each: each[:3])[-1:]]

    def _seen(self) -> list[Act]:
        """The windows and pages that were in front before the retry."""
        return [
            act
            for act in self.acts
            if act.kind in ("window", "snapshot", "visit") and act.time < self.retry.act.time
        ]

    def _edits(self, commits: Sequence[Quote]) -> list[Quote]:
        """A file that was only open may not have changed, so the error or a commit must name it."""
        evidence = "\n".join([self._printed, *(name for c in commits for name in c.files)])
        edits = {
            name[0]: Quote(kind="edit", text=act.title, event=act.event)
            for act in self._seen()
            if not act.url and not TERMINAL.search(act.app)
            if (name := _FILE_NAME.search(act.title)) and name[0] in evidence
        }
        return list(edits.values())[-2:]

    def _pages(self, steps: Sequence[Quote]) -> list[Quote]:
        about = "\n".join([self._stated, *(step.text for step in steps)])
        pages = {
            act.url: Quote(kind="page", text=act.title or act.url, event=act.event, url=act.url)
            for act in reversed(self._seen())
            if act.url and shared_words(f"{act.title}\n{act.text}", about) >= 2
        }
        return list(pages.values())[:_MOST_PAGES] if steps else []


def _commit(act: Act) -> Quote:
    subject = act.text.partition("\n")[0]
    return Quote(kind="commit", text=subject, event=act.event, files=act.files[:_MOST_FILES])


def _belong_together(run: Run, anchor: Run) -> bool:
    this, that = command(run.text), command(anchor.text)
    if this.program == that.program or this.stays_in_its_shell or this.edits:
        return True
    is_errand = "install" in this.core or "upgrade" in this.core or "update" in this.core
    return not is_errand or shared_words(run.text, anchor.text) > 0
