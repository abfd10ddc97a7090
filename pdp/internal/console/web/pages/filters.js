// The filters of the log: in the address, as controls, and as a request.
/** @import {Methods} from "interlock/admin" */
import { fill, h } from "../parts/dom.js";
import { segments, select } from "../parts/widgets.js";
import { now } from "../status.js";

/** @typedef {Record<string, string>} Filter */

const scopes = {
  "": "All gates", tool: "Tool gate", input: "Input gate", output: "Output gate",
  admin: "Operators' actions", policy: "Policy changes", change: "Changed tools", difference: "Candidate's differences", any: "The whole log",
};
const lengths = { "": "Any time", 900: "Last 15 minutes", 3600: "Last hour", 86400: "Last 24 hours", 604800: "Last 7 days", range: "From … to …" };
/** Those that only links set. Each is shown as a button that removes it. @type {Record<string, (value: string) => string>} */
const linked = {
  server: (name) => (name ? `Server: ${name}` : "Server with no name"), tool: (name) => `Tool: ${name}`, rule: (name) => `Rule: ${name}`, by: (name) => `Blocked by: ${name}`,
  caller: (name) => `Caller: ${name}`, session: (name) => `Session: ${name}`, once: () => "One row for each call",
};
const typingDelay = 300;

/** @param {string | undefined} text @param {string} name */
function timeOf(text, name) {
  if (text && Number.isNaN(Date.parse(text))) throw new Error(`the address has no time as its ${name}: ${text}`);
  return text ? new Date(text).toISOString() : undefined;
}

/** A search looks through the whole log, unless a part of it is chosen. @param {Filter} filter @returns {Methods["SearchAudit"]["request"]} */
export function requestFor({ q = "", effect = "", stage = q ? "any" : "", tool, rule, by, caller, session, server, once, since, until }) {
  const isGate = ["", "tool", "input", "output"].includes(stage);
  return {
    text: q, tool, rule, blockedBy: by, caller, session, server, firstOnly: Boolean(once), since: timeOf(since, "since"), until: timeOf(until, "until"),
    stage: isGate ? stage : "", kind: isGate ? "decision" : stage === "any" ? "" : stage, all: stage === "output", callKind: tool && stage === "tool" ? "tool" : "",
    blocked: effect === "blocked", effect: effect === "blocked" ? "" : effect,
  };
}

/** As a datetime-local field has it. @param {string | undefined} time */
function local(time) {
  const at = new Date(time ?? NaN);
  return Number.isNaN(at.getTime()) ? "" : new Date(at.getTime() - at.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}

/** @param {Filter} filter @param {(changes: Filter) => void} set */
function timeControls(filter, set) {
  const length = select("Time", lengths, filter.since || filter.until ? "range" : "");
  length.prepend(length.querySelector('option[value=""]') ?? ""); // an object lists its numbers first
  const bound = (/** @type {"since" | "until"} */ key, /** @type {string} */ label) => {
    const input = h("input", { type: "datetime-local", step: "1", value: local(filter[key]) });
    input.onchange = () => set({ [key]: input.value && new Date(input.value).toISOString() });
    return { input, element: h("label.bound", {}, h("span.muted", {}, label), input) };
  };
  const [from, to] = [bound("since", "From"), bound("until", "To")];
  const range = h("div.contents", { hidden: length.value === "" }, from.element, to.element);
  length.onchange = () => {
    range.hidden = length.value === "";
    if (length.value === "range") return;
    const since = length.value && new Date(now() - Number(length.value) * 1000).toISOString();
    from.input.value = local(since);
    to.input.value = "";
    length.value &&= "range"; // the start stays where it is as time passes
    set({ since, until: "" });
  };
  return [length, range];
}

/** Edits a filter in place. @param {Filter} filter @param {AbortSignal} signal @param {() => void} changed */
export function filterControls(filter, signal, changed) {
  const chips = h("div.contents");
  const scope = select("Kind of record", scopes, filter.stage ?? "");
  const draw = () => {
    fill(scope.options[0] ?? scope, filter.q ? "Any record" : scopes[""]);
    fill(chips, Object.entries(linked).map(([key, label]) => key in filter && h("button.chip", { title: "Remove this filter", onclick: () => set({ [key]: "" }) }, h("span.clip", {}, label(filter[key] ?? "")), "×")));
  };
  const set = (/** @type {Filter} */ changes) => {
    if (signal.aborted) return;
    for (const [key, value] of Object.entries(changes)) {
      if (value) filter[key] = value;
      else delete filter[key];
    }
    draw();
    changed();
  };
  scope.onchange = () => set({ stage: scope.value });
  const search = h("input.search", {
    type: "search", placeholder: "Search by ID, tool, argument, rule, caller or operator", ariaLabel: "Search", value: filter.q ?? "", autocapitalize: "off", spellcheck: false,
  });
  let timer = 0;
  search.onchange = () => search.value.trim() !== (filter.q ?? "") && set({ q: search.value.trim() });
  search.oninput = () => {
    clearTimeout(timer);
    timer = window.setTimeout(() => search.dispatchEvent(new Event("change")), typingDelay);
  };
  draw();
  return h("div.filters", { role: "search" }, search,
    segments("Effect", { "": "All", allow: "Allowed", ask: "Asked", blocked: "Blocked" }, filter.effect ?? "", (effect) => set({ effect })), scope, timeControls(filter, set), chips);
}
