import { h, lines } from "./dom.js";
import { counted } from "./format.js";

/** @typedef {{sign: " " | "-" | "+", text: string}} Line */

/** Past this much work, the part that differs is shown as replaced whole. */
const maxCells = 4_000_000;

/** @param {string[]} a @param {string[]} b */
export function compare(a, b) {
  let [start, endA, endB] = [0, a.length, b.length];
  while (start < endA && start < endB && a[start] === b[start]) start++;
  while (endA > start && endB > start && a[endA - 1] === b[endB - 1]) [endA, endB] = [endA - 1, endB - 1];
  const width = endB - start + 1;
  const common = new Uint16Array((endA - start + 1) * width <= maxCells ? (endA - start + 1) * width : 0);
  const cell = (/** @type {number} */ i, /** @type {number} */ j) => (i - start) * width + j - start;
  const longest = (/** @type {number} */ i, /** @type {number} */ j) => common[cell(i, j)] ?? 0;
  for (let i = endA - 1; i >= start && common.length > 0; i--) {
    for (let j = endB - 1; j >= start; j--) common[cell(i, j)] = a[i] === b[j] ? longest(i + 1, j + 1) + 1 : Math.max(longest(i + 1, j), longest(i, j + 1));
  }
  /** @type {Line[]} */
  const found = [];
  for (let [i, j] = [0, 0]; i < a.length || j < b.length; ) {
    if (a[i] === b[j] && i < endA === j < endB) {
      found.push({ sign: " ", text: a[i++] ?? "" });
      j++;
    } else if (i < endA && (j >= endB || longest(i + 1, j) >= longest(i, j + 1))) {
      found.push({ sign: "-", text: a[i++] ?? "" });
    } else {
      found.push({ sign: "+", text: b[j++] ?? "" });
    }
  }
  return found;
}

/** @param {string} before @param {string} after @param {number} [context] how many equal lines to keep around a change */
export function diff(before, after, context = Infinity) {
  const all = compare(before === "" ? [] : before.split("\n"), after === "" ? [] : after.split("\n"));
  const shown = h("div.diff");
  let skipped = 0;
  const gap = () => {
    if (skipped > 0) shown.append(h("div.gap", {}, counted(skipped, "equal line")));
    skipped = 0;
  };
  all.forEach(({ sign, text }, i) => {
    if (context < Infinity && all.slice(Math.max(0, i - context), i + context + 1).every((line) => line.sign === " ")) {
      skipped++;
      return;
    }
    gap();
    shown.append(h(/** @type {const} */ ({ " ": "div", "-": "del", "+": "ins" })[sign], {}, lines(text)));
  });
  gap();
  return shown;
}

/** @typedef {{name: string, text: string}} File */

/** The files that differ. @param {File[]} before @param {File[]} after */
export function fileDiffs(before, after) {
  return [...new Set([...before, ...after].map((file) => file.name))].flatMap((name) => {
    const [was, is] = [before, after].map((files) => files.find((file) => file.name === name)?.text);
    const note = was === undefined ? " (new)" : is === undefined ? " (removed)" : "";
    return was === is ? [] : [h("div", {}, h("h3", {}, h("code", {}, name), note), diff(was ?? "", is ?? "", 3))];
  });
}
