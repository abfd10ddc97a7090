/** @import {Overview} from "interlock/admin" */
/** @import {Child} from "../parts/dom.js" */
import { call } from "../api.js";
import { chart, legend } from "../parts/chart.js";
import { h, refill, sized } from "../parts/dom.js";
import { counted, latency, number, percent, short, total } from "../parts/format.js";
import { icon } from "../parts/icons.js";
import { action, card, download, empty, heading, segments, toast } from "../parts/widgets.js";
import { go, href } from "../router.js";
import { onStatus, poll, status } from "../status.js";

const windows = { "15m": 900, "1h": 3600, "24h": 86_400, "7d": 7 * 86_400, "30d": 30 * 86_400 };
const gateNames = { input: "Input", tool: "Tool", output: "Output" };

/** @param {string} name @param {string} link @param {Child} value @param {Child} note @param {string} [tone] */
const tile = (name, link, value, note, tone = "") => h(`a.card.tile.${tone}`, { href: link }, h("span.muted", {}, name), h("strong", {}, value), h("span.muted.clip", {}, note));

/** @param {Overview} o */
function trafficTiles(o) {
  const sum = (/** @type {"allow" | "ask" | "deny" | "shadowDeny"} */ effect) => o.steps.reduce((n, counts) => n + Number(counts[effect]), 0);
  const all = sum("allow") + sum("ask") + sum("deny");
  return [
    tile("Decisions", href("decisions"), number(all), `${number(sum("ask"))} asked a person`),
    tile("Block rate", href("decisions", { effect: "blocked" }), percent(sum("deny"), all),
      `${number(sum("deny"))} denied${sum("shadowDeny") > 0 ? `, ${number(sum("shadowDeny"))} in shadow` : ""}`),
    tile("Median latency", href("decisions"), latency(o.p50), `p90 ${latency(o.p90)} · p99 ${latency(o.p99)}`),
  ];
}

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

/** @param {Overview["gates"]} gates */
const gateList = (gates) => Object.entries(gateNames).map(([stage, name]) => {
  const [counts, all] = [gates[stage], total(gates[stage])];
  const effects = /** @type {const} */ (["allow", "ask", "deny"]);
  return h("a.gate", { href: href("decisions", { stage }) },
    h("div.spread", {}, h("span", {}, h("strong", {}, name), h("span.muted", {}, ` · ${counted(all, "decision")}`)), h("span", {}, h("strong", {}, percent(Number(counts?.deny ?? 0), all)), h("span.muted", {}, " blocked"))),
    h("div.meter", {}, effects.map((effect) => Number(counts?.[effect]) > 0 && sized(h(`i.${effect}`), Number(counts?.[effect]) / all))),
    h("div.controls", {}, effects.map((effect) => h(`span.key.${effect}`, {}, `${number(counts?.[effect] ?? 0)} ${effect}`))));
});

/** The top ten, and any other rule with a block that was marked. @param {Overview["rules"]} rules @param {Map<string, string>} reasons */
function ruleList(rules, reasons) {
  if (rules.length === 0) return empty("allow", "Nothing was blocked", "The rules that deny calls are ranked here.");
  const most = Math.max(...rules.map((r) => Number(r.blocks)));
  return [
    h("div.reason.head", {}, h("span", {}, "Rule"), h("span", {}), h("span", {}, "Blocks"), h("span", { title: "The share that was marked as wrong" }, "False")),
    rules.filter((r, i) => i < 10 || Number(r.wrong) > 0).map(({ rule, blocks, wrong }) => h("a.reason", { href: href("decisions", { effect: "blocked", rule }) },
      h("span.subject", {}, h("code.strong.clip", {}, rule || "other rules"), h("span.muted.clip", {}, reasons.get(rule))),
      h("div.meter", {}, sized(h("i.deny"), Number(blocks) / most)),
      h("strong", {}, number(blocks)),
      h(Number(wrong) > 0 ? "span.wrong" : "span.muted", { title: `${number(wrong)} marked as wrong` }, percent(Number(wrong), Number(blocks))))),
  ];
}

async function exportMarks() {
  const cases = (await call("ListMarks", {})).flatMap(({ mark }) => mark?.testCase || []);
  if (cases.length === 0) return toast("plain", "No marked block has a test case. Open a decision to mark it as wrong.");
  download("false_blocks_test.jsonl", `${cases.join("\n")}\n`);
}

/** @type {import("../router.js").Page} */
export async function overview({ query, signal }) {
  const [chosen, length] = Object.entries(windows).find(([name]) => name === query.get("window")) ?? ["1h", windows["1h"]];
  const [traffic, summary, plot, gates, rules] = [h("div.contents"), h("div.contents"), h("div.body"), h("div.rows"), h("div.rows")];
  onStatus(signal, () => refill(summary, [status.pendingApprovals, status.policies], statusTiles));
  await poll(signal, 3000, async () => {
    const [o, latest] = await Promise.all([call("GetOverview", { window: `${length}s` }, signal), call("SearchAudit", { blocked: true, pageSize: 100 }, signal)]);
    const reasons = new Map(latest.records.reverse().map((r) => [r.rules[0] ?? "", r.reason]));
    refill(traffic, o, trafficTiles);
    refill(plot, o, () => (o.steps.some(total) ? chart(o) : empty("overview", "No decisions in this time", "Guard a server with ", h("code", {}, "interlock proxy"), ", and its calls appear here.")));
    refill(gates, o.gates, gateList);
    refill(rules, o.rules, () => ruleList(o.rules, reasons));
  });
  return [
    heading("Overview", "What agents asked for, and what the policy said.",
      segments("Time", Object.fromEntries(Object.keys(windows).map((name) => [name, name])), chosen, (window) => go(href("", { window })))),
    h("div.tiles", {}, traffic, summary),
    card("Decisions over time", legend(), plot),
    h("div.columns", {},
      card("Top block reasons", action("button.quiet", { title: "Download the marked blocks as test cases" }, exportMarks, icon("download"), "False blocks"), rules),
      card("Gates", null, gates)),
  ];
}
