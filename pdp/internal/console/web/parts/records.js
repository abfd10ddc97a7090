// Records of the audit log, a line each.
/** @import {AuditRecord} from "interlock/admin" */
import { href } from "../router.js";
import { h } from "./dom.js";
import { callName, latency, moment, short } from "./format.js";
import { badge, effect } from "./widgets.js";

/** @param {AuditRecord} r */
export function subject(r) {
  const name = callName(r.callKind, r);
  if (r.stage === "input" || r.stage === "output") return name ? `${r.stage} of ${name}` : `${r.stage} text`;
  return name || (r.revision ? `revision ${short(r.revision)}` : r.action || r.kind);
}

/** @param {AuditRecord} r */
export function recordRow(r) {
  const ruled = r.kind === "decision" || r.kind === "difference";
  const note = r.later ? "later decision" : r.kind === "admin" && "by an operator";
  const cells = [
    h("time.muted", {}, moment(r.time)),
    h("span.verdict", {}, ruled ? effect(r) : badge(r.action, r.action || r.kind)),
    h("span.subject", {}, h("div.named", {}, h("code.clip.strong", {}, subject(r)), note && h("span.muted", {}, note)), h("code.clip.muted", {}, r.args.slice(0, 300) || r.reason)),
    h("code.rule.clip", {}, r.rules.join(", ")),
    h("span.caller.clip", {}, r.kind === "admin" ? r.approvers.join(", ") : r.caller || (ruled && h("span.muted", {}, "anonymous"))),
    h("span.took.muted", {}, r.kind === "decision" && latency(r.latency)),
  ];
  if (ruled) return h("a.record", { href: href(`decisions/${encodeURIComponent(r.id)}`) }, cells);
  return r.approvalId ? h("a.record.event", { href: href(`approvals/${encodeURIComponent(r.approvalId)}`) }, cells) : h("div.record.event", {}, cells);
}

export const recordHead = () => h("div.record.head", { ariaHidden: "true" }, ["Time", "Effect", "Call", "Rule", "Caller"].map((name) => h("span", {}, name)), h("span.took", {}, "Took"));
