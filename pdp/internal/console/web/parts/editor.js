// A text area over a coloured copy of its text, which also holds each line's problems.
/** @import {Problem} from "interlock/admin" */
import { h, lines, relist } from "./dom.js";

const token = /("(?:[^"\\]|\\.)*"|`[^`]*`)|((?<!\S)#.*)|((?<![\w./*-])[\w./*-]+(?=:(?:\s|$)))|\b(package|import|if|contains|some|every|in|not|with|as|else|true|false|null|\d+)\b/g;
const kinds = ["string", "comment", "name", "word"];
const maxColoured = 2000;

/** An escape shifts the rest of its line from under the cursor, which is better than hiding it. @param {string} line */
function colour(line) {
  /** @type {(string | Node)[]} */
  const parts = [];
  let at = 0;
  for (const match of line.length > maxColoured ? [] : line.matchAll(token)) {
    parts.push(...lines(line.slice(at, match.index)), h(`span.${kinds[match.slice(1).findIndex(Boolean)]}`, {}, lines(match[0])));
    at = match.index + match[0].length;
  }
  return [...parts, ...lines(line.slice(at))];
}

/** @param {(text: string) => void} changed */
export function editor(changed) {
  const area = h("textarea", { spellcheck: false, wrap: "off", autocapitalize: "off", ariaLabel: "Policy source" });
  const copy = h("div.copy", { ariaHidden: "true" });
  /** @type {Problem[]} */
  let problems = [];
  const draw = () => {
    const rows = area.value.split("\n").map((text, i) => {
      const { severity = "", message = "" } = problems.find((problem) => problem.line === i + 1) ?? {};
      return { text, severity, message };
    });
    relist(copy, rows, ({ text, severity, message }) => h(`div.line.${severity}`, {}, colour(text), message && h("span.note", {}, message.split("\n")[0])));
  };
  area.oninput = () => {
    problems = [];
    draw();
    changed(area.value);
  };
  return {
    element: h("div.editor", {}, h("div.sheet", {}, copy, area)),
    /** @param {string} text @param {Problem[]} found @param {boolean} readOnly */
    show(text, found, readOnly) {
      if (area.value !== text) area.value = text;
      [problems, area.readOnly] = [found, readOnly];
      draw();
    },
    /** @param {number} line */
    goTo(line) {
      const at = area.value.split("\n").slice(0, Math.max(0, line - 1)).reduce((sum, text) => sum + text.length + 1, 0);
      area.focus({ preventScroll: true });
      area.setSelectionRange(at, at);
      copy.children[line - 1]?.scrollIntoView({ block: "center" });
    },
  };
}
