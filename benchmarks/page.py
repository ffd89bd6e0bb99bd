"""The page: how long each view takes to appear in Chromium, at 10,000 and 100,000 moments.

The minds are those of the speed benchmarks. Their chat has no projects to find, so every moment is
put in one of 40, and a schema is made of every 100.
"""

import shutil
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Page

from benchmarks.speed_stores import engine_of, questions, store
from benchmarks.speed_timing import header
from pipeline.memories import Derived
from salience import Mind
from schemas.memory import PROJECT, SCHEMA, Record
from tools.browser import chromium, serving

SIZES = (10_000, 100_000)
_PROJECTS, _SCHEMA_MOMENTS = 40, 100
_TURNS = 5
_SHOWN = "main[data-view={}]:not([aria-busy])"
# Timed in the page, up to the frame after the one in which the thing is there.
_TIME = """async ([action, selector]) => {
    const began = performance.now();
    if (action.hash) location.hash = action.hash;
    else {
        const cue = document.getElementById("cue");
        cue.value = action.cue;
        cue.dispatchEvent(new Event("input"));
    }
    do await new Promise(requestAnimationFrame); while (!document.querySelector(selector));
    await new Promise(requestAnimationFrame);
    return performance.now() - began;
}"""


def main(data: Path) -> None:
    cues = questions(data, _TURNS + 1)
    times: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            home = Path(shutil.copytree(store(data, size), Path(folder) / "home"))
            project = _add_groups(home, size)
            with chromium() as browser:
                page = browser.new_page(viewport={"width": 1440, "height": 860})
                began = time.perf_counter()
                with serving(home) as address:
                    page.goto(address)
                    page.wait_for_selector(".funnel")
                    times["from the command to the first view"][size] = [
                        1e3 * (time.perf_counter() - began)
                    ]
                    times["the first search, which loads the model"][size] = [
                        _search(page, cues[0])
                    ]
                    for cue in cues[1:]:
                        for name, milliseconds in _tour(page, cue, project):
                            times[name][size].append(milliseconds)
    header("milliseconds", *(f"{size:,} moments" for size in SIZES))
    for name, by_size in times.items():
        cells = (f"{statistics.median(by_size[size]):,.0f}" for size in SIZES)
        print(f"| {name} | {' | '.join(cells)} |")


def _add_groups(home: Path, size: int) -> str:
    """Returns a project's id."""
    runs = [range(n, n + _SCHEMA_MOMENTS) for n in range(1, size, _SCHEMA_MOMENTS)]
    groups = [(SCHEMA, list(run)) for run in runs]
    groups += [(PROJECT, [n for run in runs[p::_PROJECTS] for n in run]) for p in range(_PROJECTS)]
    with Mind.open(home) as mind:
        engine = engine_of(mind)
        new = [
            Derived(
                Record(
                    kind=kind, text=f"{kind} {members[0]}", time=engine.catalog["time"][members[-1]]
                ),
                members,
                vector=engine.vectors.get(members[:1])[0],
            )
            for kind, members in groups
        ]
        with engine.writing():
            return engine.memories.add(new)[-1].id


def _search(page: Page, cue: str) -> float:
    return page.evaluate(_TIME, [{"cue": cue}, ".results:not([aria-busy])"])


def _tour(page: Page, cue: str, project: str) -> Iterator[tuple[str, float]]:
    def go(address: str, selector: str) -> float:
        return page.evaluate(_TIME, [{"hash": f"#/{address}"}, selector])

    yield "search, from the last key, with its pause of 140", _search(page, cue)
    for view in ("now", "timeline", "palace", "brief"):
        yield view, go(view, _SHOWN.format(view))
    yield "a moment's trail", go("brief?open=moment-1", "#trail .events")
    go("brief", "#trail[hidden]")
    yield "a project's trail", go(f"brief?open={project}", "#trail .events")
    go("search", _SHOWN.format("search"))
