// One approval, and the form that answers it.
/** @import {Approval, Asked} from "interlock/admin" */
import { whoMustAnswer } from "../parts/approvers.js";
import { callArguments } from "../parts/arguments.js";
import { fill, h, refill, sized } from "../parts/dom.js";
import { callName, moment, number, timeLeft } from "../parts/format.js";
import { icon } from "../parts/icons.js";
import { badge, code, describe, facts, notice, toneOf } from "../parts/widgets.js";
import { href } from "../router.js";
import { now } from "../status.js";
import { answerForm } from "./answer.js";

/** Larger arguments are drawn on request, and cannot be approved before. */
const maxDrawn = 256 << 10;

/** @param {Approval} a */
export const secondsLeft = (a) => Math.max(0, (Date.parse(a.deadline ?? "") - now()) / 1000);

/** @param {Asked} asked */
const ending = ({ approval: a, standing }) => notice(toneOf(standing.fate), h("strong", {}, standing.story), a.comment && ` “${a.comment}”`,
  a.lastDecision && [" ", h("a", { href: href(`decisions/${a.lastDecision.id}`) }, "Open its last decision")]);

/** @param {Approval} a */
function argumentsTitle(a) {
  if (a.kind === "enable") return "The agent's request";
  if (a.argsCut) return "Arguments (secrets masked). Of an ended call, only about 4 KiB is kept, and … marks each cut";
  return a.state === "pending" ? "Arguments, as they will be sent (secrets masked)" : "Arguments (secrets masked)";
}

/** @param {Asked} first @param {() => Promise<void>} answered */
export function approvalView(first, answered) {
  let { approval: a, standing } = first;
  const [summary, bar, left, title, args, footer] = [h("div.contents"), h("i"), h("span.left"), h("h3"), h("div"), h("footer")];
  const form = answerForm(first, (latest) => {
    update(latest);
    return answered();
  });
  const isOpen = () => a.state === "pending";
  const update = (/** @type {Asked} */ latest) => {
    const isOlder = latest.approval.state === "pending" && (!isOpen() || latest.approval.approvers.length < a.approvers.length);
    if (isOlder) return; // it was fetched before the answer
    ({ approval: a, standing } = latest);
    const why = describe(standing.whyNoAnswer || standing.whyNoApproval);
    refill(summary, [a.state, a.approvers, standing], () => (isOpen() ? [whoMustAnswer(a), !standing.whyNoAnswer && why && notice("plain", `${why}. You can still deny it.`)] : ending(latest)));
    fill(title, argumentsTitle({ ...a, argsCut: first.approval.argsCut }));
    if (!isOpen() || standing.whyNoAnswer) form.close();
    form.barApproval(why);
    // A reason that is being typed keeps its field, or its remaining letters would act as shortcuts.
    const isTyping = form.element.contains(document.activeElement) && document.activeElement instanceof HTMLInputElement;
    refill(footer, isOpen() || isTyping, (shown) => shown && (standing.whyNoAnswer ? h("p.muted", {}, `${why}.`) : form.element));
    tick();
  };
  const tick = () => {
    const rest = isOpen() ? secondsLeft(a) : 0;
    sized(bar, (1000 * rest) / (Date.parse(a.deadline ?? "") - Date.parse(a.created ?? "")));
    fill(left, isOpen() && [icon("ask"), timeLeft(rest)]);
    left.classList.toggle("urgent", rest < 10);
  };
  const drawArguments = () => {
    fill(args, callArguments(first.approval.argsJson));
    form.allowApproval();
  };
  if (a.argsJson.length <= maxDrawn) drawArguments();
  else fill(args, h("button", { onclick: drawArguments }, `Show all ${number(a.argsJson.length)} characters${isOpen() ? ", to approve" : ""}`));
  update(first);
  const element = h("article.card.approval", {},
    h("header", {}, h("h2", {}, a.kind === "enable" && "Enable ", h("code", {}, callName(a.kind, a))), h("div.controls", {}, a.risk && badge(a.risk, `${a.risk} risk`), left)),
    h("div.countdown", {}, bar),
    h("div.body.stack", {},
      summary,
      facts({
        "Why it asks": a.reason, Rules: code(a.rules.join(", ")), Caller: a.caller ? h("a", { href: href("decisions", { caller: a.caller }) }, a.caller) : "anonymous",
        Session: a.session && h("a", { href: href("decisions", { session: a.session }) }, a.session), Folder: code(a.cwd),
        Asked: h("a", { href: href(`decisions/${a.decisionId}`), title: "Open the decision" }, moment(a.created)),
      }),
      h("div", {}, title, args)),
    footer);
  /** Whether more may yet become of the call. */
  const mayChange = () => isOpen() || standing.fate === "waiting" || standing.fate === "passed" || a.state === "cancelled" && !a.lastDecision;
  return { element, tick, update, isOpen, mayChange, isLarge: () => a.argsJson.length > maxDrawn, prepare: form.prepare, pause: form.pause };
}
