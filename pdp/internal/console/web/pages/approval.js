// One approval, and the form that answers it.
/** @import {Approval} from "interlock/admin" */
import { whoMustAnswer, whyNoAnswer, whyNoApproval } from "../parts/approvers.js";
import { callArguments } from "../parts/arguments.js";
import { fill, h, refill, sized } from "../parts/dom.js";
import { callName, moment, number, timeLeft } from "../parts/format.js";
import { icon } from "../parts/icons.js";
import { badge, code, facts, notice, toneOf } from "../parts/widgets.js";
import { href } from "../router.js";
import { now } from "../status.js";
import { answerForm } from "./answer.js";

/** Larger arguments are drawn on request, and cannot be approved before. */
const maxDrawn = 256 << 10;

/** @param {Approval} a */
export const secondsLeft = (a) => Math.max(0, (Date.parse(a.deadline ?? "") - now()) / 1000);

/** @param {Approval} a */
function ending(a) {
  const by = `Approved by ${a.approvers.join(" and ")}`;
  const text = {
    approved: `${by}.`, used: `${by}.`, expired: `${by}, but the agent did not come back in time.`, denied: `Denied by ${a.deniedBy}.`,
    timeout: "Nobody answered in time, so the call was denied.", cancelled: "The call was withdrawn.",
  }[a.state];
  return notice(toneOf(a.state), h("strong", {}, text), a.comment && ` “${a.comment}”`);
}

/** @param {Approval} first @param {() => Promise<void>} answered */
export function approvalView(first, answered) {
  let a = first;
  const [summary, bar, left, args, footer] = [h("div.contents"), h("i"), h("span.left"), h("div"), h("footer")];
  const form = answerForm(a, (latest) => {
    update(latest);
    return answered();
  });
  const isOpen = () => a.state === "pending";
  const update = (/** @type {Approval} */ latest) => {
    if (!isOpen() && latest.state === "pending") return; // it was fetched before the answer
    a = latest;
    refill(summary, [a.state, a.approvers], () => (isOpen() ? whoMustAnswer(a) : ending(a)));
    if (!isOpen() || whyNoAnswer(a)) form.close();
    form.barApproval(whyNoApproval(a));
    // A reason that is being typed keeps its field, or its remaining letters would act as shortcuts.
    const isTyping = form.element.contains(document.activeElement) && document.activeElement instanceof HTMLInputElement;
    refill(footer, isOpen() || isTyping, (shown) => shown && (whyNoAnswer(a) ? h("p.muted", {}, whyNoAnswer(a)) : form.element));
    tick();
  };
  const tick = () => {
    const rest = isOpen() ? secondsLeft(a) : 0;
    sized(bar, (1000 * rest) / (Date.parse(a.deadline ?? "") - Date.parse(a.created ?? "")));
    fill(left, isOpen() && [icon("ask"), timeLeft(rest)]);
    left.classList.toggle("urgent", rest < 10);
  };
  const drawArguments = () => {
    fill(args, callArguments(a.argsJson));
    form.allowApproval();
  };
  if (a.argsJson.length <= maxDrawn) drawArguments();
  else fill(args, h("button", { onclick: drawArguments }, `Show all ${number(a.argsJson.length)} characters, to approve`));
  update(a);
  const element = h("article.card.approval", {},
    h("header", {}, h("h2", {}, a.kind === "enable" && "Enable ", h("code", {}, callName(a.kind, a))), h("div.controls", {}, a.risk && badge(a.risk, `${a.risk} risk`), left)),
    h("div.countdown", {}, bar),
    h("div.body.stack", {},
      summary,
      facts({
        "Why it waits": a.reason, Rules: code(a.rules.join(", ")), Caller: a.caller || "anonymous",
        Session: a.session && h("a", { href: href("decisions", { session: a.session }) }, a.session), Folder: code(a.cwd),
        Asked: h("a", { href: href(`decisions/${a.decisionId}`), title: "Open the decision" }, moment(a.created)),
      }),
      h("div", {}, h("h3", {}, a.kind === "enable" ? "The agent's request" : "Arguments, as they will be sent (secrets masked)"), args)),
    footer);
  return { element, tick, update, isOpen, size: a.argsJson.length, prepare: form.prepare, pause: form.pause };
}
