// Nothing is erased until the reader has seen what would go, and agreed.

import { call } from "./api.js";
import { el } from "./dom.js";
import { counted } from "./format.js";
import { facts, glyph, notice, preview, toast } from "./parts.js";
import { changed, here, link } from "./place.js";

/** Whether anything was erased. */
export async function eraseAfterAsking(criteria) {
  const planned = await call("erase", { ...criteria, preview: true });
  if (!tally(planned)) {
    toast("Nothing matches, so nothing was erased.");
    return false;
  }
  if (!(await agreed(planned))) return false;
  const gone = await call("erase", criteria);
  toast([`Erased ${tally(gone) || "nothing"}.`, ...gone.warnings].join(" "));
  history.replaceState(null, "", link(here().view));
  changed();
  return true;
}

function tally({ events, memories, rounds, rejected }) {
  const counts = { event: events, ...memories, round: rounds, "kept-aside line": rejected };
  const some = Object.entries(counts).filter(([, count]) => count);
  return new Intl.ListFormat("en-GB").format(some.map(([noun, count]) => counted(count, noun)));
}

function agreed(planned) {
  const example = (memory) =>
    el("li.card", glyph(memory), el("span.words", preview(memory.text), facts(memory)));
  const dialog = el(
    "dialog",
    { "aria-labelledby": "erase-question" },
    el("h2", { id: "erase-question" }, "Erase for good?"),
    el("p", "This removes ", el("strong", tally(planned)), ". It cannot be undone."),
    !planned.events &&
      planned.sample.some((memory) => memory.sources.length) &&
      el("p.dim", "No event goes, so sleep may learn the same thing again."),
    el("ul.cards", planned.sample.map(example)),
    planned.warnings.map(notice),
    el(
      ".controls",
      el("button.button", { autofocus: true, onclick: () => dialog.close() }, "Keep"),
      el("button.button.danger.filled", { onclick: () => dialog.close("erase") }, "Erase for good"),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((answer) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      answer(dialog.returnValue === "erase");
    });
  });
}
