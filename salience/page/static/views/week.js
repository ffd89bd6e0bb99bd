// Time per project over a week: a column for each day, and the totals.

import { NO_PROJECT } from "../colours.js";
import { el, said, tame } from "../dom.js";
import { addDays, dayAndMonth, duration, longDay, weekday } from "../format.js";
import * as parts from "../parts.js";
import { link } from "../place.js";

const PROJECTS_AT_ONCE = 10;

export function week({ projects, unassigned_seconds: unassigned }, monday, chosen, colourOf) {
  const title = `The week · ${dayAndMonth(monday)} to ${dayAndMonth(addDays(monday, 6))}`;
  if (!projects.length) {
    const advice = "Projects are found in sleep. Once it has slept on this week, its time is here.";
    const sleep = el("a.button", { href: link("brief") }, "Go to the brief");
    return parts.section(
      title,
      unassigned ? parts.empty("No projects yet", advice, sleep) : el("p.dim", "No activity."),
    );
  }
  const days = Array.from({ length: 7 }, (_, count) => addDays(monday, count));
  const totalOf = (day) => projects.reduce((sum, project) => sum + (project.days[day] ?? 0), 0);
  const tallest = Math.max(1, ...days.map(totalOf));
  const column = (day) => {
    const layer = ({ id, name, days: spent }) =>
      spent[day] &&
      el("i", {
        title: `${tame(name)} · ${duration(spent[day])}`,
        vars: { share: spent[day] / tallest, colour: colourOf(id) },
      });
    const given = {
      href: link("timeline", { day }),
      "aria-current": day === chosen && "date",
      "aria-label": `${longDay(day)}, ${duration(totalOf(day))} on projects`,
      "data-key": day,
    };
    const hours = totalOf(day) && el("small", `${(totalOf(day) / 3600).toFixed(1)} h`);
    return el("a", given, el("span.stack", projects.map(layer), hours), weekday(day));
  };
  const most = Math.max(projects[0].seconds, unassigned, 1);
  const bar = (name, seconds, colour) => [
    said(name),
    el("small", duration(seconds)),
    parts.meter(seconds / most, colour),
  ];
  const row = ({ id, name, seconds }) =>
    el("li", parts.opener(".total", id, bar(name, seconds, colourOf(id))));
  return parts.section(
    title,
    el(".week", days.map(column)),
    parts.paged("ul.totals", projects, row, PROJECTS_AT_ONCE),
    unassigned >= 1 && el(".total.dim", bar("In no project", unassigned, NO_PROJECT)),
  );
}
