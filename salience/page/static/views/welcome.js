// What Search shows before a question: how much the mind holds, and some things to ask.

import { call } from "../api.js";
import { el, said } from "../dom.js";
import { number, shortDay } from "../format.js";
import * as parts from "../parts.js";

const PROJECTS_OFFERED = 4;

export async function welcome({ days, today }, suggest, signal) {
  const latest = days.findLast((day) => day <= today) ?? today;
  const [status, { projects }] = await Promise.all([
    call("status", {}, signal),
    call("projects", { since: latest }, signal),
  ]);
  const warnings = status.warnings.map(parts.notice);
  if (!status.events) return [warnings, parts.nothingRecorded()];
  const stages = [
    [status.events, "events", "arrived"],
    [status.memories.moment, "moments", "were new"],
    [status.winners, "winners", "held attention"],
    [status.memories.schema, "schemas", "were learned"],
  ];
  const most = Math.max(...stages.map(([count]) => count));
  const stage = ([count, name, what]) =>
    el(
      "li",
      el("strong", number(count)),
      el("span", el("b", name), ` ${what}`),
      parts.meter(count / most),
    );
  const cues = [
    `what was I doing ${latest === today ? "today" : `on ${latest}`}`,
    ...projects.slice(0, PROJECTS_OFFERED).map((project) => project.name),
  ];
  const example = (cue) => el("button.button", { onclick: () => suggest(cue) }, said(cue));
  return [
    warnings,
    parts.section(
      `${shortDay(status.first_event)} to ${shortDay(status.last_event)}`,
      el("ol.funnel", stages.map(stage)),
    ),
    parts.section("Ask in your own words, or try", el(".controls", cues.map(example))),
  ];
}
