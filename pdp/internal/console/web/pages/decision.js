/** @import {AuditRecord, Mark} from "interlock/admin" */
import { call } from "../api.js";
import { callArguments } from "../parts/arguments.js";
import { fill, h } from "../parts/dom.js";
import { explanation } from "../parts/explanation.js";
import { latency, moment, short } from "../parts/format.js";
import { icon } from "../parts/icons.js";
import { subject } from "../parts/records.js";
import { action, card, code, confirm, download, effect, empty, facts, notice, toneOf } from "../parts/widgets.js";
import { href } from "../router.js";
import { may } from "../status.js";

/** How many records the timeline has on each side. */
const around = 8;

/** @param {AuditRecord} record @param {AbortSignal} signal */
async function timeline({ session, time, id }, signal) {
  if (!session) return card("Session", null, empty("decisions", "This call has no session"));
  const request = { session, start: time, pageSize: around };
  const [before, after] = await Promise.all([call("SearchAudit", request, signal), call("SearchAudit", { ...request, forward: true }, signal)]);
  const steps = [...before.records.reverse(), ...after.records].sort((a, b) => Date.parse(a.time ?? "") - Date.parse(b.time ?? "")).map((r) => {
    const content = [
      h("div.spread", {}, h("code.strong.clip", {}, subject(r)), h("time.muted", {}, moment(r.time))),
      h("span.muted.clip", {}, r.kind === "admin" ? `${r.action} by ${r.approvers.join(", ")}` : `${r.shadow ? `would ${r.shadow}` : r.effect} · ${r.rules.join(", ")}`),
      r.args && h("code.muted.clip", {}, r.args.slice(0, 200)),
    ];
    return h(`li.${toneOf(r.shadow || r.effect)}`, {}, r.kind === "decision" ? h("a", { href: href(`decisions/${r.id}`), ariaCurrent: String(r.id === id) }, content) : h("div", {}, content));
  });
  return card("Session timeline", h("a", { href: href("decisions", { session }) }, "All of it"), h("ol.timeline", {}, steps));
}

/** @param {string} id @param {Mark | null} first */
function marking(id, first) {
  const [button, note] = [h("div.controls"), h("div.contents")];
  const set = async (/** @type {boolean} */ wrong, comment = "") => draw((await call("MarkDecision", { id, wrong, comment })).mark);
  const ask = async () => {
    const comment = h("input", { maxLength: 500, autofocus: true });
    const about = h("p.muted", {}, "It then counts in its rule's false-block rate, and can be exported as a test case. The policy does not change.");
    if (await confirm("Mark this block as wrong", "Mark as wrong", about, h("label.field", {}, "Why should it have passed?", comment))) await set(true, comment.value);
  };
  const draw = (/** @type {Mark | null} */ mark) => {
    fill(button,
      mark?.testCase && h("button", { onclick: () => download("false_block_test.jsonl", `${mark.testCase}\n`) }, icon("download"), "Export test case"),
      may("approver") && (mark ? action("button", {}, () => set(false), "Remove the mark") : action("button", {}, ask, "Mark as wrong")));
    fill(note, mark && notice("ask", h("strong", {}, `Marked as wrong by ${mark.operator}.`), mark.comment && ` “${mark.comment}”`,
      !mark.testCase && " It has no test case, since the log does not hold the call as it came."));
  };
  draw(first);
  return { button, note };
}

/** @type {import("../router.js").Page} */
export async function decision({ id, signal }) {
  const { record: r, explanation: x, mark } = await call("ExplainDecision", { id }, signal);
  if (!r || !x) throw new Error("the server sent no record");
  const marks = r.effect === "deny" || r.shadow === "deny" ? marking(r.id, mark) : undefined;
  const filter = (/** @type {string} */ key, /** @type {string} */ value) => value && h("a", { href: href("decisions", { [key]: value }) }, value);
  const differs = x.effect !== "" && (x.shadow || x.effect) !== (r.shadow || r.effect);
  return [
    h("header.heading", {},
      h("div", {}, h("a.back", { href: href("decisions") }, icon("back"), "Decisions"), h("h1", {}, h("code", {}, subject(r)), effect(r)), h("p.muted", {}, r.reason)),
      marks?.button),
    marks?.note,
    h("div.columns", {},
      h("div.stack", {},
        card("The call", null, h("div.body.stack", {},
          facts({
            Time: moment(r.time), Rules: code(r.rules.join(", ")), Caller: filter("caller", r.caller) || "anonymous", Session: filter("session", r.session),
            Took: latency(r.latency), Revision: code(short(r.revision)), Findings: r.findings.join(", "), Outcome: r.outcome,
            Approval: r.approvalId && h("a", { href: href(`approvals/${r.approvalId}`) }, r.approvers.length > 0 ? `by ${r.approvers.join(", ")}` : "Open it"),
            Trace: code(r.traceId), ID: code(r.id),
          }),
          r.args && h("div", {}, h("h3", {}, "Arguments, as recorded"), callArguments(r.args)))),
        card("Why", null, h("div.body.stack", {},
          differs && notice("plain", `The rules alone say ${x.shadow || x.effect}. A limit, a person or the state then decided.`),
          ...explanation(x),
          x.fired.length === 0 && x.caveats.length === 0 && h("p.muted", {}, "The call was decided before it reached the rules.")))),
      await timeline(r, signal)),
  ];
}
