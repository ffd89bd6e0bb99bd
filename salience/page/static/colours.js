// A project keeps its colour from week to week, unless a larger one of that week has it.

const HUES = 10;
export const NO_PROJECT = "var(--project-none)";

/** `ids` go most important first. The second ten get paler colours, and the rest share one. */
export function projectColours(ids) {
  const taken = new Map();
  ids.slice(0, 2 * HUES).forEach((id, place) => {
    const colour = (step) => {
      const hue = `var(--project-${(Number(id.split("-").at(-1)) + step) % HUES})`;
      return place < HUES ? hue : `color-mix(in oklab, ${hue} 55%, var(--ground))`;
    };
    const candidates = Array.from({ length: HUES }, (_, step) => colour(step));
    taken.set(
      id,
      candidates.find((each) => ![...taken.values()].includes(each)),
    );
  });
  return (id) => (id ? (taken.get(id) ?? "var(--project-other)") : NO_PROJECT);
}
