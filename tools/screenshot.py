"""Makes the README's picture from the fictional week: `python -m tools.screenshot`."""

import os
import tempfile
from datetime import date
from pathlib import Path

from demo import week
from salience import Mind
from tools.browser import chromium, serving

PICTURE = Path(__file__).parent.parent / "docs/images/page.png"


def main() -> None:
    os.environ["TZ"] = "UTC"
    with tempfile.TemporaryDirectory() as folder:
        with Mind.open(folder) as mind:
            mind.ingest(week.events(date(2026, 12, 14)))
            mind.tell("Remember that I prefer short answers", at="2026-12-18T12:00:00Z")
            mind.sleep(at="2026-12-19T03:00:00Z")
            error = next(m for m in mind.memories(kind="moment") if "verify failed" in m.text)
        with serving(Path(folder)) as address, chromium() as browser:
            page = browser.new_page(viewport={"width": 1440, "height": 860}, color_scheme="dark")
            page.goto(address)
            page.wait_for_selector("#cue")
            page.goto(f"{page.url}#/palace?open={error.id}")
            page.wait_for_selector("canvas")
            page.wait_for_selector("#trail .events")
            page.screenshot(path=PICTURE, animations="disabled")


if __name__ == "__main__":
    main()
