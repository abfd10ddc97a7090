/** @import {Counts, Overview} from "interlock/admin" */
/** @import {Child} from "../parts/dom.js" */
import { call } from "../api.js";
import { chart, legend } from "../parts/chart.js";
import { h, refill, sized } from "../parts/dom.js";
import { counted, latency, number, percent, short } from "../parts/format.js";
import { icon } from "../parts/icons.js";
import { action, card, empty, heading, segments } from "../parts/widgets.js";
import { go, href } from "../router.js";
import { onStatus, poll, status } from "../status.js";
import { exportMarks } from "./marks.js";

const windows = { "15m": 900, "1h": 3600, "24h": 86_400, "7d": 7 * 86_400, "30d": 30 * 86_400 };
const gates = /** @type {const} */ ([["input", "Input", "text"], ["tool", "Tool", "call"], ["output", "Output", "result"]]);

/** @param {string} name @param {string} link @param {Child} value @param {Child} note @param {string} [tone] */
const tile = (name, link, value, note, tone = "") => h(`a.card.tile.${tone}`, { href: link }, h("span.muted", {}, name), h("strong", {}, value), h("span.muted", {}, note));

/** A link to the records that a figure counts. @param {Overview} o @param {Record<string, string>} filter */
const recordsOf = (o, filter) => href("decisions", { ...filter, since: o.start ?? "" });

/** @param {Overview} o */
function trafficTiles(o) {
  const count = (/** @type {keyof Counts} */ key) => Number(o.gates.tool?.[key] ?? 0);
  const notes = [`${number(count("blocked"))} denied`, count("laterDeny") > 0 && `${number(count("laterDeny"))} after a wait`, count("shadowDeny") > 0 && `${number(count("shadowDeny"))} more in shadow`];
  return [
    tile("Calls", recordsOf(o, { stage: "tool", once: "1" }), number(count("total")), `${number(count("ask"))} asked a person`),
    tile("Block rate", recordsOf(o, { stage: "tool", effect: "blocked" }), blockRate(o.gates.tool), notes.filter(Boolean).join(", ")),
    tile("Median latency", recordsOf(o, {}), latency(o.p50), `p90 ${latency(o.p90)} · p99 ${latency(o.p99)}`),
  ];
}

/** A call may be denied in a window that it was not made in. @param {Counts | undefined} counts */
const blockRate = (counts) => percent(Math.min(Number(counts?.blocked ?? 0), Number(counts?.total ?? 0)), Number(counts?.total ?? 0));

function statusTiles() {
  const [policy, ...others] = status.policies;
  const waiting = status.pendingApprovals;
  const summary = policy?.fault ? "the reload failed" : policy?.rolledBack ? "rolled back" : policy?.shadow ? "in shadow mode" : "enforcing";
  return [
    tile("Pending approvals", href("approvals"), number(waiting), waiting > 0 ? "Answer now →" : "Nothing waits", waiting > 0 ? "ask" : ""),
    tile("Revision in force", href("policy"), policy ? h("code", {}, short(policy.revision)) : "–",
      policy ? summary + (others.length > 0 ? `, and ${number(others.length)} more` : "") : "No policy has loaded"),
  ];
}

/** @param {Overview} o */
const gateList = (o) => gates.map(([stage, name, noun]) => {
  const counts = o.gates[stage];
  const all = Number(counts?.total ?? 0);
  const effects = /** @type {const} */ (["allow", "ask", "deny"]);
  return h("a.gate", { href: recordsOf(o, stage === "tool" ? { stage, once: "1" } : { stage }) },
    h("div.spread", {}, h("span", {}, h("strong", {}, name), h("span.muted", {}, ` · ${counted(all, noun)}`)), h("span", {}, h("strong", {}, blockRate(counts)), h("span.muted", {}, " blocked"))),
    h("div.meter", {}, effects.map((effect) => Number(counts?.[effect]) > 0 && sized(h(`i.${effect}`), Number(counts?.[effect]) / all))),
    h("div.controls", {}, effects.map((effect) => h(`span.key.${effect}`, {}, `${number(counts?.[effect] ?? 0)} ${effect}`)),
      Number(counts?.laterDeny) > 0 && h("span.key.plain", {}, `${number(counts?.laterDeny ?? 0)} denied after a wait`)));
});

/** The top ten, and any other rule with a block that was marked. @param {Overview} o */
function ruleList(o) {
  if (o.rules.length === 0) return empty("allow", "Nothing was blocked", "The rules that deny calls are ranked here.");
  const most = Math.max(...o.rules.map((r) => Number(r.blocks)));
  return [
    h("div.reason.head", {}, h("span", {}, "Rule"), h("span", {}), h("span", {}, "Blocks"), h("span", { title: "The share that was marked as wrong" }, "False")),
    o.rules.filter((r, i) => i < 10 || Number(r.wrong) > 0).map(({ rule, reason, blocks, wrong }) => h("a.reason", { href: recordsOf(o, { effect: "blocked", ...(rule && { by: rule }) }) },
      h("span.subject", {}, h("code.strong.clip", {}, rule || "other rules"), h("span.muted.clip", {}, reason)),
      h("div.meter", {}, sized(h("i.deny"), Number(blocks) / most)),
      h("strong", {}, number(blocks)),
      h(Number(wrong) > 0 ? "span.wrong" : "span.muted", { title: `${number(wrong)} marked as wrong` }, percent(Number(wrong), Number(blocks))))),
  ];
}

/** @type {import("../router.js").Page} */
export async function overview({ query, signal }) {
  const [chosen, length] = Object.entries(windows).find(([name]) => name === query.get("window")) ?? ["1h", windows["1h"]];
  const [traffic, summary, plot, gateRows, rules] = [h("div.contents"), h("div.contents"), h("div.body"), h("div.rows"), h("div.rows")];
  onStatus(signal, () => refill(summary, [status.pendingApprovals, status.policies], statusTiles));
  await poll(signal, 3000, async () => {
    const o = await call("GetOverview", { window: `${length}s` }, signal);
    refill(traffic, o, trafficTiles);
    refill(plot, o, () => (Number(o.gates.tool?.total) > 0 ? chart(o) : empty("overview", "No calls in this time", "Guard a server with ", h("code", {}, "interlock proxy"), ", and its calls appear here.")));
    refill(gateRows, [o.start, o.gates], () => gateList(o));
    refill(rules, [o.start, o.rules], () => ruleList(o));
  });
  return [
    heading("Overview", "What agents asked for, and what the policy said.",
      segments("Time", Object.fromEntries(Object.keys(windows).map((name) => [name, name])), chosen, (window) => go(href("", { window })))),
    h("div.tiles", {}, traffic, summary),
    card("Calls over time", legend(), plot),
    h("div.columns", {},
      card("Top block reasons", action("button.quiet", { title: "Download the marked blocks as test cases" }, exportMarks, icon("download"), "False blocks"), rules),
      card("Gates", null, gateRows)),
  ];
}
