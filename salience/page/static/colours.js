// A project keeps its colour from week to week, unless a larger one of that week has it.

const COLOURS = 10;
export const NO_PROJECT = "var(--project-none)";

/** `ids` go most important first. Past the tenth they share one colour. */
export function projectColours(ids) {
  const taken = new Map();
  for (const id of ids.slice(0, COLOURS)) {
    let slot = Number(id.split("-").at(-1)) % COLOURS;
    while ([...taken.values()].includes(slot)) slot = (slot + 1) % COLOURS;
    taken.set(id, slot);
  }
  return (id) => (id ? `var(--project-${taken.get(id) ?? "other"})` : NO_PROJECT);
}
