"""Wording groups again outside a replay: after a suppression, and after an erase."""

from collections.abc import Sequence

from consolidation.snapshot import Draft
from consolidation.wording import project_name, schema_line
from pipeline.engine import Engine
from pipeline.sleep import narratives, projects, schemas
from pipeline.sleep.replaying import glossary_around, time_traces
from pipeline.sleep.step import in_owner
from pipeline.store import links, remnants
from schemas.memory import NARRATIVE, PROJECT, SCHEMA, Record
from schemas.sleep import Outcome, Span
from stages.filing import LEAST_MEMBERS

# A project is named from no more than its first so many moments.
_NAMING_MOMENTS = 500
_UNSPEAKABLE = "(all of its moments are suppressed)"


def reword_all(engine: Engine, records: Sequence[Record], at: float) -> list[str]:
    """The ids of those that changed."""
    changed = narratives.tell(
        engine, {r.sitting for r in records if r.kind == NARRATIVE}, at
    ).changed
    groups = [record for record in records if record.kind in (SCHEMA, PROJECT)]
    members = links.sources(engine.db, [group.number for group in groups])
    for record in groups:
        draft = _worded(engine, record.kind, members[record.number], record.time)
        text = draft.text or _UNSPEAKABLE
        # A language model's line may draw on any member, so it always gives way to the extract.
        if text == record.text:
            continue
        if record.kind == SCHEMA:
            schemas.reword(engine, record, draft.members, text, "reworded", at)
        else:
            if draft.text:
                record.details = projects.naming(draft, len(draft.members))
            projects.rename(engine, record, text, at)
        changed.append(record.id)
    return changed


def _worded(engine: Engine, kind: str, members: list[int], time: float) -> Draft:
    glossary, places = glossary_around(engine, members[:_NAMING_MOMENTS])
    known = [places[member] for member in members[:_NAMING_MOMENTS] if member in places]
    time_traces(engine, [glossary.traces[place] for place in known])
    draft = Draft(members=members, time=time)
    if kind == SCHEMA:
        draft.text = schema_line(glossary, known)
    elif named := project_name(glossary, known, {}):
        draft.text = named[0]
        draft.namesakes = [glossary.traces[place].number for place in named[1]]
    return draft


def _mend(engine: Engine, span: Span) -> Outcome:
    """An erase takes whatever rests on an erased moment. Make those again from what is left."""
    left = remnants.take(engine.db)
    drafts: dict[str, list[Draft]] = {SCHEMA: [], PROJECT: []}
    for remnant in left:
        if remnant.kind in drafts and len(remnant.members) >= LEAST_MEMBERS:
            time = float(engine.catalog["time"][remnant.members].max())
            draft = _worded(engine, remnant.kind, remnant.members, max(time, remnant.time))
            if draft.text:
                drafts[remnant.kind].append(draft)
    made = schemas.add_schemas(engine, drafts[SCHEMA], span.at)
    made += projects.add_projects(engine, drafts[PROJECT])
    told = narratives.tell(engine, {r.sitting for r in left if r.kind == NARRATIVE}, span.at)
    return Outcome(added=[record.id for record in made] + told.added)


STEP = in_owner("mending", _mend, always=True, rewinds=False)
