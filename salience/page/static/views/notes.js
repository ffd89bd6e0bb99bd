// Suggestions to decide on, and the notes that the mind keeps.

import { call } from "../api.js";
import { el, fill, said } from "../dom.js";
import { eraseAfterAsking } from "../erasing.js";
import { capital, counted, shortDay } from "../format.js";
import * as parts from "../parts.js";
import { changed } from "../place.js";

const MOVES = {
  suggested: ["accept", "reject", "ignore"],
  active: ["disable", "archive"],
  disabled: ["enable", "archive"],
  archived: ["enable"],
  ignored: ["accept"],
  rejected: ["accept"],
};
const NOTES_AT_ONCE = 30;

export default async function notes({ signal }) {
  const { notes: all } = await call("notes", { state: "all" }, signal);
  const having = (...states) => all.filter((note) => states.includes(note.state)).reverse();
  const [waiting, kept] = [having("suggested"), having("active", "disabled")];
  const aside = having("archived", "ignored", "rejected");
  const list = (some) => parts.paged("ul.slips", some, slip, NOTES_AT_ONCE);
  const categories = [...Map.groupBy(kept, (note) => note.category)].sort(([a], [b]) =>
    a.localeCompare(b),
  );
  const advice = 'Write one above, or run `salience tell "Remember that I prefer short answers"`.';
  return el(
    ".notes",
    parts.heading(
      "Notes",
      "What it keeps about you. A suggestion is used only once you accept it.",
    ),
    adder(),
    waiting.length &&
      parts.section(`${counted(waiting.length, "suggestion")} to review`, list(waiting)),
    categories.map(([category, own]) => parts.section(category, list(own))),
    !kept.length && !waiting.length && parts.empty("No notes yet", advice),
    aside.length && el("details.part", el("summary", `${aside.length} put aside`), list(aside)),
  );
}

function adder() {
  const given = {
    "aria-label": "New note",
    placeholder: "Something to keep",
    dir: "auto",
  };
  const input = el("input", { ...given, required: true, autocomplete: "off", "data-key": "new" });
  const onsubmit = parts.acting(async () => {
    parts.toast((await call("add_note", { text: input.value })).message);
    changed();
  });
  return el("form.adder", { onsubmit }, input, el("button.button.filled", "Add"));
}

function slip(note) {
  const item = el("li.slip", { "data-state": note.state, tabindex: "-1" });
  const button = (look, label, onclick) =>
    el(
      `button.button${look}`,
      { type: "button", onclick, "data-key": `${note.id} ${label}` },
      label,
    );
  const mover = (move) =>
    button(
      move === "accept" && note.state === "suggested" ? ".filled" : ".quiet",
      capital(move),
      parts.acting(async () => {
        parts.toast(`The note is ${(await call(`${move}_note`, { id: note.id })).state}.`);
        changed();
      }),
    );
  const known = [
    note.state === "suggested" && note.category,
    shortDay(note.time),
    note.speaker !== "owner" && `from ${note.speaker === "agent" ? "an agent" : "someone else"}`,
  ];

  // A sensitive note stays covered until asked for, since the page may be shown to others.
  function show(covered) {
    fill(
      item,
      covered
        ? button(".covered", "Sensitive: show it", () => show(false))
        : parts.opener(".entry", note.id, said(note.text)),
      el(
        "span.facts",
        !["active", "suggested"].includes(note.state) && el("span.tag", note.state),
        known.filter(Boolean).map((fact) => el("span.fact", fact)),
      ),
      el(
        ".controls",
        MOVES[note.state].map(mover),
        button(".quiet", "Edit", edit),
        button(
          ".quiet.danger",
          "Erase…",
          parts.acting(() => eraseAfterAsking({ id: [note.id] })),
        ),
      ),
    );
  }

  function edit() {
    const text = el(
      "textarea",
      { "aria-label": "The note", required: true, rows: 3, dir: "auto" },
      note.text,
    );
    const onsubmit = parts.acting(async () => {
      await call("edit_note", { id: note.id, text: text.value });
      changed();
    });
    const cancel = button(".quiet", "Cancel", () => show(note.sensitive));
    fill(
      item,
      el("form", { onsubmit }, text, el(".controls", el("button.button.filled", "Save"), cancel)),
    );
    text.focus();
  }

  show(note.sensitive);
  return item;
}
