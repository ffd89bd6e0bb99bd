// The memory palace: the map, its legend, and a list of the same rooms for the keyboard.

import { call } from "../api.js";
import { el, said } from "../dom.js";
import { counted, number } from "../format.js";
import { FIT, MINUS, PLUS } from "../icons.js";
import * as parts from "../parts.js";
import { link } from "../place.js";
import { Sky } from "./sky.js";

const ZOOM_STEP = 1.6;

export default async function palace({ params, signal, whenShown }) {
  const { rooms, size } = await call("palace", { project: params.project }, signal);
  const everything = params.project && el("a.button", { href: link("palace") }, "All rooms");
  if (!rooms.length) {
    const advice = "Its moments are suppressed, or have gone to other projects.";
    const nothing = everything
      ? parts.empty("This room is empty", advice, everything)
      : parts.nothingRecorded();
    return el(".padded", parts.heading("Memory palace", ""), nothing);
  }
  const isUpright = innerHeight > innerWidth;
  // The map comes wider than it is high.
  for (const place of isUpright ? rooms.flatMap((room) => [room, ...room.stars]) : []) {
    [place.x, place.y] = [place.y, place.x];
  }
  const sky = new Sky(rooms, `${params.project} ${isUpright}`);
  const shown = sky.stars.length;
  const extent =
    shown < size ? `${number(shown)} of ${number(size)} memories` : counted(size, "memory");
  const hasSlept =
    rooms.some((room) => room.id) || sky.stars.some((star) => star.kind === "schema");
  whenShown(() => sky.start(signal));
  return el(
    ".palace",
    el(
      ".map",
      sky.canvas,
      sky.caption,
      parts.heading(
        params.project ? said(rooms[0].name) : "Memory palace",
        params.project ? extent : `${extent} in ${counted(rooms.length, "room")}`,
        everything,
        !hasSlept && el("a.button", { href: link("brief") }, "Let it sleep, to find projects"),
      ),
      el(
        ".zoom",
        parts.iconButton(PLUS, "Zoom in", () => sky.zoomBy(ZOOM_STEP)),
        parts.iconButton(MINUS, "Zoom out", () => sky.zoomBy(1 / ZOOM_STEP)),
        parts.iconButton(FIT, "Show everything", () => sky.flyTo(rooms)),
      ),
      legend(),
    ),
    el(
      ".rooms",
      parts.section(
        "Rooms",
        el(
          "ul",
          rooms.toSorted((a, b) => b.size - a.size).map((room) => entry(room, sky, params)),
        ),
      ),
    ),
  );
}

function entry(room, sky, params) {
  const schema = (star) =>
    el("li", parts.opener(".card", star.id, parts.glyph(star), parts.preview(star.text)));
  const hasMore = room.id && !params.project && room.stars.length < room.size;
  return el(
    "li",
    el(
      "button.opener.line",
      { onclick: () => sky.flyTo([room]) },
      said(room.name),
      el("small", number(room.size)),
    ),
    el("ul", room.stars.filter((star) => star.kind === "schema").map(schema)),
    hasMore &&
      el("a.button.quiet", { href: link("palace", { project: room.id }) }, "Enter, to see more"),
  );
}

function legend() {
  const key = (label, look) => el("li", parts.glyph({ provenance: "observed", ...look }), label);
  return el(
    ".legend",
    el("ul", el("li", el("span.glyph.strong"), "strong"), key("dormant", { dormant: true })),
    el("ul", key("negative", { valence: -1 }), key("neutral"), key("positive", { valence: 1 })),
    el(
      "ul",
      ["observed", "reported", "inferred", "dreamed"].map((provenance) =>
        key(provenance, { provenance }),
      ),
    ),
  );
}
