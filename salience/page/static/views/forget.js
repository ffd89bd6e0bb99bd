// Erasing by text, app or time, and the memories that are suppressed.

import { call } from "../api.js";
import { el, tame } from "../dom.js";
import { eraseAfterAsking } from "../erasing.js";
import { addDays } from "../format.js";
import * as parts from "../parts.js";
import { changed } from "../place.js";

const MOST_SUPPRESSED = 500;
const SUPPRESSED_AT_ONCE = 20;

export default async function forget({ overview, signal }) {
  const { memories } = await call("memories", { suppressed: true, limit: MOST_SUPPRESSED }, signal);
  memories.reverse();
  const none =
    "Nothing is suppressed. Open any memory and choose Suppress to keep it out of answers.";
  return el(
    ".forget",
    parts.heading("Forget", "Suppressing hides a memory and can be undone. Erasing cannot."),
    el(
      ".columns",
      parts.section(
        "Suppressed",
        memories.length
          ? parts.paged("ul.cards", memories, suppressed, SUPPRESSED_AT_ONCE)
          : el("p.dim", none),
      ),
      parts.section("Erase", eraser(overview.apps)),
    ),
  );
}

function suppressed(memory) {
  const onclick = parts.acting(async () => {
    await call("suppress", { id: memory.id, undo: true });
    parts.toast("It is back in answers.");
    changed();
  });
  return el("li.held-back", parts.card(memory), el("button.button", { onclick }, "Let it back"));
}

function eraser(apps) {
  const match = el("input", { autocomplete: "off", spellcheck: "false", dir: "auto" });
  const app = el(
    "select",
    el("option", { value: "" }, "Any"),
    apps.map((name) => el("option", { value: name }, tame(name))),
  );
  const [since, until] = [0, 1].map(() => el("input", { type: "date", max: "9998-12-31" }));
  const onsubmit = parts.acting(async () => {
    const criteria = {
      match: match.value || null,
      app: app.value || null,
      since: since.value || null,
      until: until.value ? addDays(until.value, 1) : null,
    };
    if (Object.values(criteria).some(Boolean)) await eraseAfterAsking(criteria);
    else parts.toast("Give a text, an app or a date.");
  });
  return el(
    "form.eraser",
    { onsubmit },
    el("p.dim", "Events that fit every field you fill in go, with all that was learned from them."),
    parts.field("Containing the text", match),
    parts.field("In the app", app),
    el(".pair", parts.field("From the start of", since), parts.field("To the end of", until)),
    el("button.button.danger", "See what would go…"),
  );
}
