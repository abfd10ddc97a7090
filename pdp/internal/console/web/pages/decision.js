import { call } from "../api.js";
import { callArguments } from "../parts/arguments.js";
import { h } from "../parts/dom.js";
import { explanation } from "../parts/explanation.js";
import { latency, moment, short } from "../parts/format.js";
import { icon } from "../parts/icons.js";
import { subject } from "../parts/records.js";
import { stopButton } from "../parts/stops.js";
import { card, code, effect, empty, facts } from "../parts/widgets.js";
import { backLink, href } from "../router.js";
import { may, status } from "../status.js";
import { marking } from "./marks.js";
import { sessionCards } from "./session.js";

/** @type {import("../router.js").Page} */
export async function decision({ id, signal }) {
  const { record: r, explanation: x, mark, source } = await call("ExplainDecision", { id }, signal);
  if (!r || !x) throw new Error("the server sent no record");
  const marks = r.effect === "deny" || r.shadow === "deny" ? marking(r.id, mark) : undefined;
  const filter = (/** @type {string} */ key, /** @type {string} */ value) => value && h("a", { href: href("decisions", { [key]: value }) }, value);
  const session = r.session !== "" && (await sessionCards({ session: r.session, caller: r.caller, time: r.time }, r.id, signal));
  const mayTry = may("admin") && status.policies.some((p) => p.source === source);
  return [
    h("header.heading", {},
      h("div", {}, backLink("decisions", icon("back"), "Decisions"), h("h1", {}, h("code", {}, subject(r)), effect(r)), h("p.muted", {}, r.reason)),
      h("div.controls", {}, marks?.button, stopButton(r))),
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
        card("Why", mayTry && h("a", { href: href("policy", { source, call: r.id }) }, "Try it on a draft"), h("div.body.stack", {}, ...explanation(x)))),
      h("div.stack", {}, session ? [session.timeline, session.budgets, session.memory] : card("Session", null, empty("decisions", "This call has no session")))),
  ];
}
