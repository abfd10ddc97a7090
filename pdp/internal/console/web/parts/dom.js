// The one way in which anything reaches the page. A string is always text, and what is invisible
// in it, steers its direction or piles marks on one letter is always shown as an escape.

/** @typedef {Node | string | false | null | undefined} Leaf */
/** @typedef {Leaf | readonly (Leaf | readonly (Leaf | readonly Leaf[])[])[]} Child */

const unseen = /([\p{C}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\u00a0\u1680\u2000-\u200a\u202f\u205f\u2800\u3000]{1,256}|\p{M}{5,256})/u;

/** @type {Record<string, string>} */
const shortEscapes = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

const escape = (/** @type {string} */ run) => run.replace(/[^]/g, (unit) => shortEscapes[unit] ?? `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** For an attribute, which can hold no marks. @param {string} text */
export const visible = (text) => text.split(unseen).map((part, i) => (i % 2 ? escape(part) : part)).join("");

/** @param {Node} parent @param {Child} child */
function append(parent, child) {
  if (typeof child === "string") {
    child.split(unseen).forEach((part, i) => part && parent.appendChild(i % 2 ? h("span.unseen", {}, escape(part)) : new Text(part)));
  } else if (child instanceof Node) {
    parent.appendChild(child);
  } else if (child) {
    for (const one of child) append(parent, one);
  }
}

/** @template {string} S @typedef {HTMLElementTagNameMap[(S extends `${infer Tag}.${string}` ? Tag : S) & keyof HTMLElementTagNameMap]} ElementOf */

/**
 * Makes an element, such as h("a.quiet", {href}, "text").
 * @template {string} S
 * @param {S} selector
 * @param {Partial<Omit<ElementOf<S>, "innerHTML" | "outerHTML" | "innerText" | "textContent">>} [properties]
 * @param {Child[]} children
 */
export function h(selector, properties, ...children) {
  const [tag = "", ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes.filter(Boolean));
  for (const child of children) append(element, child);
  return /** @type {ElementOf<S>} */ (/** @type {unknown} */ (element));
}

/** Text that keeps its line breaks and tabs. @param {string} text */
export const lines = (text) => text.split(/([\n\t]+)/).map((part, i) => (i % 2 ? new Text(part) : part));

/** @param {Element} parent @param {Child[]} children */
export function fill(parent, ...children) {
  const fragment = new DocumentFragment();
  for (const child of children) append(fragment, child);
  parent.replaceChildren(fragment);
}

/** Sets a share for the style sheet, from 0 to 1. @template {HTMLElement} E @param {E} element @param {number} share */
export function sized(element, share) {
  element.style.setProperty("--share", String(share || 0));
  return element;
}

/** @type {WeakMap<Element, string>} */
const drawnFrom = new WeakMap();

/** Keeps the focus on the control with the same ID. @param {() => void} change */
function keepingFocus(change) {
  const id = document.activeElement?.id;
  change();
  if (id) document.getElementById(id)?.focus({ preventScroll: true });
}

/**
 * Draws again only if the data has changed, so that polling disturbs no selection.
 * @template T @param {Element} parent @param {T} data @param {(data: T) => Child} draw
 */
export function refill(parent, data, draw) {
  const key = JSON.stringify(data);
  if (drawnFrom.get(parent) !== key) keepingFocus(() => fill(parent, draw(data)));
  drawnFrom.set(parent, key);
}

/**
 * Does that for each item of a list.
 * @template T @param {Element} parent @param {T[]} items @param {(item: T) => Element} draw
 */
export function relist(parent, items, draw) {
  const old = new Map([...parent.children].map((child) => [drawnFrom.get(child), child]));
  const next = items.map((item) => {
    const key = JSON.stringify(item);
    const child = old.get(key) ?? draw(item);
    old.delete(key);
    drawnFrom.set(child, key);
    return child;
  });
  keepingFocus(() => {
    for (const child of old.values()) child.remove();
    next.forEach((child, i) => parent.children[i] === child || parent.insertBefore(child, parent.children[i] ?? null));
    while (parent.children.length > next.length) parent.lastElementChild?.remove();
  });
}
