/** @import {Grant, KnownTool, ToolChange} from "interlock/admin" */
import { call } from "../api.js";
import { diff } from "../parts/diff.js";
import { h, refill, relist } from "../parts/dom.js";
import { callerName, callName, capitalised, counted, moment, number } from "../parts/format.js";
import { indent } from "../parts/json.js";
import { stopButton } from "../parts/stops.js";
import { action, badge, card, empty, heading, toast } from "../parts/widgets.js";
import { href, rename } from "../router.js";
import { may, poll, refreshStatus, status } from "../status.js";
import { causeLine, endGrantButton, stateKeys, switchControls } from "./switches.js";

const maxShown = 500;

/** @param {ToolChange} change @param {() => Promise<void>} reload */
function changeCard(change, reload) {
  const accept = async () => {
    await call("AcceptToolChange", { id: change.id });
    toast("allow", "The new definition is pinned.");
    await refreshStatus().then(reload);
  };
  const shown = card([h("code", {}, callName("tool", change)), " has a changed definition"],
    [h("span.muted", {}, `Seen ${moment(change.seen)}`), may("admin") && action("button", {}, accept, "Accept change")],
    h("div.body", {}, diff(indent(change.pinnedJson), indent(change.changedJson), 2)));
  shown.classList.add("attention");
  return shown;
}

/** What the policy demands, and when, if something else decides now. @param {KnownTool} t */
function demandsOf({ demands, policy, risk, standing, exceptions }) {
  const text = demands.join(" · ");
  const isIdle = ["off", "held", "stopped"].includes(standing?.state ?? "");
  if (text === "") return policy === "hidden" || isIdle ? "" : risk ? "No setting restricts its calls" : "No server has listed it";
  if (isIdle) return `While it is on: ${text}`;
  if (standing?.shadow) return `Without shadow mode: ${text}`;
  return exceptions.some(({ state }) => state === "granted") ? `Without a grant: ${text}` : capitalised(text);
}

/** @param {KnownTool} t @param {string} since @param {() => Promise<void>} reload */
function toolRow(t, since, reload) {
  const { toggle, timed } = switchControls(t, reload);
  const [block, blocks] = [t.lastBlock, Number(t.counts?.blocked ?? 0) + Number(t.counts?.shadowDeny ?? 0)];
  const records = { server: t.server, tool: t.tool, stage: "tool", since };
  return h(t.enabledForSome ? "div.tool" : "div.tool.off", {},
    toggle,
    h("div.about", {},
      h("code.strong", {}, t.tool),
      [...t.exceptions, t.standing].map((standing) => standing && causeLine(standing, reload)),
      h("p.muted", {}, demandsOf(t)),
      block && h("a.last.clip", { href: href(`decisions/${block.id}`) }, `${block.effect === "deny" ? "Blocked" : "Blocked in shadow"} ${moment(block.time)} by `, h("code", {}, block.rules[0]), `: ${block.reason}`)),
    h("span", {}, t.risk && badge(t.risk, `${t.risk} risk`)),
    h("span.states", {}, stateKeys(t)),
    h("span.uses", {},
      h("a.use", { href: href("decisions", { ...records, once: "1" }) }, counted(t.counts?.total ?? 0, "call")),
      blocks > 0 && h("a.use.blocks", { href: href("decisions", { ...records, effect: "blocked" }) }, `${number(blocks)} blocked`)),
    h("span", {}, timed));
}

/** @param {Grant[]} grants @param {() => Promise<void>} reload */
const otherGrants = (grants, reload) => grants.length > 0 && card("Other grants", null, h("div.rows", {}, grants.map((g) => h("p.entry", {}, h("span", {},
  h("code.strong", {}, callName(g.kind, { server: g.server ?? "", tool: g.tool })), ` is granted to ${callerName(g.caller)} by ${g.operator}, until ${moment(g.until)}. `, endGrantButton(g, reload))))));

/** @type {import("../router.js").Page} */
export async function tools({ query, signal }) {
  const [changes, grants, servers, rest] = [h("div.contents"), h("div.contents"), h("div.contents"), h("div.contents")];
  const filter = h("input", { type: "search", placeholder: "Filter tools", ariaLabel: "Filter tools", value: query.get("q") ?? "" });
  filter.oninput = () => {
    rename(href("tools", filter.value ? { q: filter.value } : {}));
    draw();
  };
  /** @type {KnownTool[]} */
  let known = [];
  let [since, turn] = ["", 0];
  /** @type {Map<string, HTMLElement>} */
  const lists = new Map();
  const draw = () => {
    const fitting = known.filter((t) => callName("tool", t).toLowerCase().includes(filter.value.trim().toLowerCase()));
    const shown = fitting.slice(0, maxShown);
    const names = [...new Set(shown.map((t) => t.server))];
    relist(servers, names, (server) => {
      lists.set(server, h("div.rows"));
      return card(server ? h("code", {}, server) : "Servers with no name", h("span.muted", {}, "Last 24 hours"), lists.get(server));
    });
    for (const [server, list] of lists) relist(list, shown.filter((t) => t.server === server).map((t) => ({ t, since })), ({ t }) => toolRow(t, since, reload));
    refill(rest, [known.length, fitting.length], () => (fitting.length > 0
      ? fitting.length > maxShown && h("p.muted", {}, `These are the first ${maxShown} of ${number(fitting.length)}. Filter to see the others.`)
      : h("div.card", {}, known.length > 0 ? empty("tools", "No tool fits the filter") : empty("tools", "No tools yet", "A tool appears once a guarded server lists it, or an agent calls it."))));
  };
  const reload = async () => {
    const own = ++turn;
    const [listed, changed] = await Promise.all([call("ListTools", { called: true }, signal), status.changedTools > 0 ? call("ListToolChanges", {}, signal) : []]);
    if (own !== turn) return;
    [known, since] = [listed.tools, listed.countedSince ?? ""];
    relist(changes, changed.flatMap(({ change }) => change ?? []), (change) => changeCard(change, reload));
    refill(grants, listed.otherGrants, (others) => otherGrants(others, reload));
    draw();
  };
  await refreshStatus();
  await poll(signal, 3000, reload);
  return [heading("Tools", "What each server offers, and what happens to its calls now.", filter, stopButton({})), changes, grants, servers, rest];
}
