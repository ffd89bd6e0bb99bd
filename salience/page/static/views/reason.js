// Why a result won its seat: the signals behind its score, and whom it suppressed.

import { el, said } from "../dom.js";
import { number, percent } from "../format.js";
import { meter, opener } from "../parts.js";

const NAMED_IN_SUMMARY = 3;
// A signal with less than this share of the score is left to the details.
const NOTABLE_SHARE = 0.08;
const COLOURS = {
  meaning: 0,
  words: 8,
  verbatim: 3,
  linked: 4,
  actor: 6,
  fix: 5,
  "stands out": 1,
  "time spent": 0,
};

function colourOf(signal) {
  if (signal.startsWith("nearby")) return "var(--project-2)";
  return `var(--project-${COLOURS[signal] ?? "other"})`;
}

function seat({ novelty }, similar) {
  const own = novelty < 0.995 ? `The results above it lack ${percent(novelty)} of it. ` : "";
  return own + (similar ? "It suppressed these, which overlap with it:" : "It suppressed nothing.");
}

export function reason({ why, score, similar }, strongest) {
  const signals = Object.entries(why.signals).filter(([, added]) => Math.abs(added) >= 0.005);
  const helping = signals.filter(([, added]) => added > 0);
  const total = helping.reduce((sum, [, added]) => sum + added, 0);
  const chief = helping.filter(([, added]) => added >= NOTABLE_SHARE * total);
  const segment = ([name, added]) =>
    el("i", { vars: { grow: added / total, colour: colourOf(name) } });
  const length = strongest > 0 ? Math.max(score / strongest, 0.05) : 1;
  const gist = [
    chief
      .slice(0, NAMED_IN_SUMMARY)
      .map(([name]) => name)
      .join(", "),
    why.novelty < 0.995 && `${percent(why.novelty)} new`,
    similar && `stands for ${number(similar)} more`,
  ];
  const row = ([name, added]) => [
    el("dt", name),
    el("dd", meter(added / total, colourOf(name)), `${added > 0 ? "+" : ""}${added.toFixed(2)}`),
  ];
  const loser = ({ id, snippet, overlap }) =>
    el("li", opener(".line", id, said(snippet), el("small", `${percent(overlap)} overlap`)));
  return el(
    "details.reason",
    el(
      "summary",
      el("span.signals", el("span", { vars: { share: length } }, helping.map(segment))),
      el("span", el("span.unseen", "Why: "), gist.filter(Boolean).join(" · ")),
    ),
    el(
      ".why",
      el("", el("h3", `Score ${score.toFixed(2)}`), el("dl", signals.map(row))),
      el(
        "",
        el("h3", "Its seat"),
        el("p.dim", seat(why, similar)),
        el("ul", why.suppressed.map(loser)),
      ),
    ),
  );
}
