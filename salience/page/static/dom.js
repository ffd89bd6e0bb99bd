// Every node on the page is made here, and a string only ever becomes a text node.

const SVG = "http://www.w3.org/2000/svg";
// Controls, and the marks that override or isolate direction: a stray one ends our own isolation.
export const UNRULY = /[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** `el("p.note.dim", {title, onclick, vars: {share: 0.4}}, ...children)`. Attributes are optional. */
export function el(name, ...rest) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag || "div");
  node.classList.add(...classes);
  const given = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [key, value] of Object.entries(given)) {
    if (value === null || value === undefined || value === false) continue;
    if (key === "vars") setVariables(node, value);
    else if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
    else node.setAttribute(key, value === true ? "" : value);
  }
  node.append(...present(rest));
  return node;
}

function setVariables(node, variables) {
  for (const [name, value] of Object.entries(variables)) node.style.setProperty(`--${name}`, value);
}

function present(children) {
  return children.flat(Infinity).filter(Boolean);
}

/** Replace a node's children. Focus passes to the new control with the same `data-key`. */
export function fill(node, ...children) {
  const focused = node.contains(document.activeElement) ? document.activeElement : null;
  node.replaceChildren(...present(children));
  if (!focused || focused.isConnected) return;
  const heir = keyed(node, focused.dataset.key) ?? node.closest("[tabindex]");
  heir?.focus({ preventScroll: true });
}

export function keyed(node, key) {
  return key ? node.querySelector(`[data-key="${CSS.escape(key)}"]`) : null;
}

export function tame(text) {
  return text.replace(UNRULY, "");
}

/** Captured text, which cannot reorder or cover what stands beside it. */
export function said(text) {
  return el("bdi", tame(text));
}

/** `marks` are [start, end) in code points. */
export function marked(text, marks) {
  const points = [...text];
  const piece = (start, end) => tame(points.slice(start, end).join(""));
  const parts = marks.map(([start, end], place) => [
    piece(marks[place - 1]?.[1] ?? 0, start),
    el("mark", piece(start, end)),
  ]);
  return el("bdi", parts, piece(marks.at(-1)?.[1] ?? 0));
}

/** A link if the address is on the web, and otherwise plain text. */
export function address(url) {
  const isWeb = /^https?:\/\//i.test(url) && URL.canParse(url);
  if (!isWeb) return said(url);
  // The parsed form shows a look-alike host for what it is.
  const { href } = new URL(url);
  return el("a", { href, target: "_blank", rel: "noopener noreferrer" }, said(href));
}

export function icon(outline) {
  const picture = document.createElementNS(SVG, "svg");
  picture.setAttribute("viewBox", "0 0 24 24");
  picture.setAttribute("aria-hidden", "true");
  picture.classList.add("icon");
  picture.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", outline);
  return picture;
}

/** Whether a key press belongs to a field or a browser shortcut, and not to the page. */
export function isTyping(event) {
  const inField = event.target.closest?.("input, textarea, select, dialog");
  return Boolean(inField || event.ctrlKey || event.metaKey || event.altKey);
}
