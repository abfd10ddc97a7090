/** @import {Value} from "./json.js" */
import { diff } from "./diff.js";
import { h, lines } from "./dom.js";
import { counted } from "./format.js";
import { parse } from "./json.js";

/** Two strings with keys such as old_string and new_string are an edit. @param {[string, Value][]} members */
function editIn(members) {
  for (const old of members) {
    const next = old[0].startsWith("old") && members.find(([key]) => key === `new${old[0].slice(3)}`);
    if (next && "text" in old[1] && "text" in next[1]) return { old, next, before: old[1].text, after: next[1].text };
  }
  return undefined;
}

/** @param {Value} value */
const isNested = (value) => ("items" in value ? value.items : "members" in value ? value.members : []).length > 0;

/** @param {Value} value @returns {HTMLElement} */
function show(value) {
  if ("text" in value && value.text !== "") {
    const count = value.text.split("\n").length;
    return h("div", {}, h("pre.value", {}, lines(value.text)), count > 1 && h("small.muted", {}, counted(count, "line")));
  }
  if ("raw" in value) return h("code.literal", {}, value.raw);
  /** @type {[string, Value][]} */
  const members = "items" in value ? value.items.map((item, i) => [`[${i}]`, item]) : value.members;
  if (members.length === 0) return h("code.literal", {}, "items" in value ? "[]" : "{}");
  const edit = editIn(members);
  return h("dl.arguments", {}, members.map((member) => member !== edit?.next && (member === edit?.old
    ? h("div.wide", {}, h("dt", {}, `${edit.old[0]} → ${edit.next[0]}`), h("dd", {}, diff(edit.before, edit.after)))
    : h(isNested(member[1]) ? "div.wide" : "div", {}, h("dt", {}, member[0]), h("dd", {}, show(member[1]))))));
}

/** Shows all of a call's arguments, with nothing cut, folded or behind a scroll bar. @param {string} json */
export function callArguments(json) {
  const value = parse(json || "{}");
  return value ? show(value) : h("pre.value", {}, json);
}
