// A text area over a coloured copy of its text, which also holds each line's problems.
/** @import {Problem} from "interlock/admin" */
import { h, lines, relist } from "./dom.js";
import { undoList, withText } from "./undo.js";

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

/** Edits the text of a file in place. Each file has its own steps to undo. @param {() => void} changed */
export function editor(changed) {
  const area = h("textarea", { spellcheck: false, wrap: "off", autocapitalize: "off", ariaLabel: "Policy source" });
  const copy = h("div.copy", { ariaHidden: "true" });
  /** @type {WeakMap<object, ReturnType<typeof undoList>>} */
  const undoLists = new WeakMap();
  let file = { text: "" };
  let steps = undoList("", "");
  /** @type {Problem[]} */
  let problems = [];
  const draw = () => {
    const rows = area.value.split("\n").map((text, i) => {
      const { severity = "", message = "" } = problems.find((problem) => problem.line === i + 1) ?? {};
      return { text, severity, message };
    });
    relist(copy, rows, ({ text, severity, message }) => h(`div.line.${severity}`, {}, colour(text), message && h("span.note", {}, message.split("\n")[0])));
  };
  const snapshot = () => ({ text: area.value, start: area.selectionStart, end: area.selectionEnd });
  const edited = () => {
    [file.text, problems] = [area.value, []];
    draw();
    changed();
  };
  const restore = () => {
    const { text, start, end } = steps.current();
    area.value = text;
    area.setSelectionRange(start, end);
  };
  const step = (/** @type {Event} */ event, /** @type {1 | -1} */ direction) => {
    event.preventDefault();
    if (area.readOnly || !steps.move(direction)) return;
    restore();
    edited();
    copy.children[area.value.slice(0, area.selectionStart).split("\n").length - 1]?.scrollIntoView({ block: "nearest" });
  };
  area.onkeydown = (event) => {
    const key = (event.ctrlKey || event.metaKey) && !event.altKey && event.key.toLowerCase();
    if (key === "z" || key === "y") step(event, key === "y" || event.shiftKey ? 1 : -1);
  };
  area.onbeforeinput = (event) => {
    if (event.inputType.startsWith("history")) step(event, event.inputType === "historyRedo" ? 1 : -1);
    else Object.assign(steps.current(), snapshot());
  };
  area.oninput = () => {
    steps.add(snapshot(), Math.abs(area.value.length - file.text.length) <= 1);
    edited();
  };
  return {
    element: h("div.editor", {}, h("div.sheet", {}, copy, area)),
    /**
     * A change to the file from outside is a step too, unless it is the source's.
     * @param {{text: string}} shown @param {string} base its text in the source @param {Problem[]} found @param {boolean} readOnly
     */
    show(shown, base, found, readOnly) {
      const isShown = shown === file && shown.text === area.value;
      Object.assign(steps.current(), snapshot());
      [file, steps] = [shown, undoLists.get(shown) ?? undoList(shown.text, base)];
      undoLists.set(file, steps);
      steps.rebase(base, file.text);
      if (steps.current().text !== file.text) steps.add(withText(steps.current(), file.text), false);
      if (!isShown) restore();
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
