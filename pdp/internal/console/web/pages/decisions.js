/** @import {AuditRecord, Methods} from "interlock/admin" */
import { call } from "../api.js";
import { fill, h, refill, relist } from "../parts/dom.js";
import { counted, moment } from "../parts/format.js";
import { recordHead, recordRow } from "../parts/records.js";
import { action, describe, empty, heading, segments, select, toast } from "../parts/widgets.js";
import { href } from "../router.js";
import { poll } from "../status.js";

const texts = { tool: "Tool", rule: "Rule", caller: "Caller", session: "Session", server: "Server" };
const scopes = {
  "": "All gates", tool: "Tool gate", input: "Input gate", output: "Output gate",
  admin: "Operators' actions", policy: "Policy changes", change: "Changed tools", difference: "Candidate's differences", any: "The whole log",
};

/** @param {Record<string, string>} filter @returns {Methods["SearchAudit"]["request"]} */
function requestFor({ effect = "", stage = "", tool, rule, caller, session, server }) {
  const isGate = ["", "tool", "input", "output"].includes(stage);
  return {
    tool, rule, caller, session, server, stage: isGate ? stage : "", kind: isGate ? "decision" : stage === "any" ? "" : stage, all: stage === "output",
    blocked: effect === "blocked", effect: effect === "blocked" ? "" : effect,
  };
}

/** @type {import("../router.js").Page} */
export async function decisions({ query, signal }) {
  const filter = Object.fromEntries(query);
  const [list, none, reached] = [h("div.rows"), h("div.contents"), h("span.muted")];
  /** @type {AuditRecord[]} */
  let records = [];
  let [live, turn, next, searching] = [true, 0, "", false];

  const load = async (pageToken = "") => {
    const own = ++turn;
    const page = await call("SearchAudit", { ...requestFor(filter), pageToken }, signal);
    if (own !== turn) return;
    records = pageToken ? [...records, ...page.records] : page.records;
    relist(list, records, recordRow);
    next = page.nextPageToken;
    footer.hidden = next === "";
    fill(reached, `${counted(records.length, "record")}, back to ${moment(page.reached)}`);
    refill(none, records.length === 0 && next === "" && Object.keys(filter).length, (filters) => filters !== false && (filters > 0
      ? empty("decisions", "No record fits", "Names must match in full. ", h("a", { href: href("decisions") }, "Clear the filters"))
      : empty("decisions", "No decisions yet", "Each call that an agent makes is recorded here as it happens.")));
  };
  // The server reads a bounded part of the log for each page, so a rare record takes several.
  const older = async () => {
    setLive(false);
    searching = true;
    for (const had = records.length; searching && next && records.length === had; ) await load(next);
  };
  const footer = h("footer.spread", {}, reached, action("button", {}, older, "Search further back"));
  const reload = () => load().catch((error) => signal.aborted || toast("deny", describe(error)));
  const set = (/** @type {string} */ key, /** @type {string} */ value) => {
    if (value) filter[key] = value;
    else delete filter[key];
    searching = false;
    history.replaceState(null, "", href("decisions", filter));
    reload();
  };
  const toggle = h("button.live", { onclick: () => (setLive(!live), live && reload()) });
  const setLive = (/** @type {boolean} */ on) => {
    [live, toggle.ariaPressed] = [on, String(on)];
    fill(toggle, on ? "Live" : "Paused");
  };
  setLive(true);
  const scope = select("Kind of record", scopes, filter.stage ?? "");
  scope.onchange = () => set("stage", scope.value);
  const inputs = Object.entries(texts).map(([key, name]) => {
    const input = h("input", { type: "search", placeholder: name, ariaLabel: name, value: filter[key] ?? "", autocapitalize: "off", spellcheck: false });
    input.oninput = () => input.value === "" && set(key, "");
    input.onchange = () => set(key, input.value.trim());
    return input;
  });
  // Rows stand still under a pointer that has just moved, so that a click opens the one that was meant.
  let stillUntil = 0;
  const log = h("section.card.log", { onpointermove: () => (stillUntil = Date.now() + 2000) }, recordHead(), list, none, footer);
  await poll(signal, 1500, async () => (live && Date.now() > stillUntil ? load() : undefined));
  return [
    heading("Decisions", "The audit log, newest first.", toggle),
    h("div.filters", { role: "search" },
      segments("Effect", { "": "All", allow: "Allowed", ask: "Asked", blocked: "Blocked" }, filter.effect ?? "", (value) => set("effect", value)), scope, inputs),
    log,
  ];
}
