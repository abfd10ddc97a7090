// A session: its timeline, what it remembers, and the budgets that it has used.
/** @import {AuditRecord, Methods, Session} from "interlock/admin" */
import { call } from "../api.js";
import { h, refill, sized } from "../parts/dom.js";
import { moment, span } from "../parts/format.js";
import { subject } from "../parts/records.js";
import { badge, card, toneOf } from "../parts/widgets.js";
import { href } from "../router.js";
import { poll } from "../status.js";

/** @param {AuditRecord} r @param {string} current */
function step(r, current) {
  const content = [
    h("div.spread", {}, h("code.strong.clip", {}, subject(r)), h("time.muted", {}, moment(r.time))),
    h("span.muted.clip", {}, r.kind === "admin" ? `${r.action} by ${r.approvers.join(", ")}` : `${r.shadow ? `would ${r.shadow}` : r.effect} · ${r.rules.join(", ")}`),
    r.args && h("code.muted.clip", {}, r.args.slice(0, 200)),
  ];
  return h(`li.${toneOf(r.shadow || r.effect)}`, {}, r.kind === "decision" ? h("a", { href: href(`decisions/${r.id}`), ariaCurrent: String(r.id === current) }, content) : h("div", {}, content));
}

/** @param {Session["memory"][number]} entry */
const remembered = ({ name, key, valueJson, scope, ends, shadow }) => h("div.entry", {},
  h("div.spread", {}, h("code.strong", {}, name === "interlock.labels" ? `label ${key}` : [name, key].filter(Boolean).join(" · ")), h("span", {}, shadow && badge("shadow"))),
  name !== "interlock.labels" && h("code.kept", {}, valueJson),
  h("span.muted", {}, `For the ${scope}, until ${moment(ends)}`));

/** @param {Session["budgets"][number]} budget */
function spent({ rule, key, spent, limit, window, shadow }) {
  const share = Number(limit) > 0 ? Number(spent) / Number(limit) : 1;
  return h("div.entry", {},
    h("div.spread", {}, h("span", {}, h("code.strong", {}, rule), " ", shadow && badge("shadow")), h("strong", {}, `${spent} of ${limit}`)),
    h("div.meter", {}, sized(h(share >= 1 ? "i.deny" : share >= 0.8 ? "i.ask" : "i.allow"), Math.min(1, share))),
    h("span.muted", {}, key && [h("code", {}, key), " · "], window ? `in the last ${span(window)}` : "in all"));
}

/** @param {string} title @param {HTMLElement[]} rows @param {string} none @param {string | false} command that lists the rest, if there are more */
const listing = (title, rows, none, command) => card(title, h("span.muted", {}, "Now"), h("div.rows.listing", {},
  rows.length > 0 ? rows : h("p.entry.muted", {}, none), command && h("p.entry.muted", {}, h("span", {}, "There are more: see ", h("code", {}, command), "."))));

/** @param {Methods["GetSession"]["request"]} request @param {string} current a decision's ID @param {AbortSignal} signal */
export async function sessionCards(request, current, signal) {
  const [timeline, memory, budgets] = [h("ol.timeline"), h("div.contents"), h("div.contents")];
  await poll(signal, 5000, async () => {
    const s = await call("GetSession", request, signal);
    refill(timeline, s.timeline, (records) => records.map((r) => step(r, current)));
    refill(memory, [s.memory, s.moreMemory], () => listing("Memory", s.memory.map(remembered), "The session and its caller remember nothing.", s.moreMemory && "interlock memory list"));
    refill(budgets, [s.budgets, s.moreBudgets], () => listing("Budgets", s.budgets.map(spent), "These calls have used no budget or rate limit.", s.moreBudgets && "interlock budgets list"));
  });
  return { timeline: card("Session timeline", h("a", { href: href("decisions", { session: request.session ?? "", ...(request.caller && { caller: request.caller }) }) }, "All of it"), timeline), memory, budgets };
}
