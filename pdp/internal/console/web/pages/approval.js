// One approval, and the form that answers it.
/** @import {Approval} from "interlock/admin" */
import { call } from "../api.js";
import { callArguments } from "../parts/arguments.js";
import { fill, h, refill, sized } from "../parts/dom.js";
import { callName, moment, number, seconds, timeLeft } from "../parts/format.js";
import { icon } from "../parts/icons.js";
import { action, badge, code, facts, notice, select, toast, toneOf } from "../parts/widgets.js";
import { href } from "../router.js";
import { may, now } from "../status.js";

/** No click or key that was meant for what came before can approve within this many milliseconds. */
const armTime = 500;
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

/** @param {Approval} a @param {(approval: Approval) => Promise<void>} answered */
function answerForm(a, answered) {
  const reason = h("input", { placeholder: "Reason, which the agent is told if you deny", ariaLabel: "Reason", maxLength: 500 });
  const length = a.kind === "enable"
    ? select("For how long", { "": `For ${number(Math.round(seconds(a.enablesFor) / 60))} minutes`, "300s": "For 5 minutes", "28800s": "For 8 hours" }, "")
    : select("What to approve", { "": "This call only", "600s": "This tool for 10 minutes", "3600s": "This tool for 1 hour" }, "");
  length.hidden = a.approversNeeded > 1 && a.kind !== "enable";
  const send = (/** @type {boolean} */ approve) => async () => {
    const { approval } = await call("AnswerApproval", { id: a.id, approve, comment: reason.value, grant: (approve && length.value) || undefined });
    toast(approve ? "allow" : "plain", `You ${approve ? "approved" : "denied"} ${callName(a.kind, a)}.`);
    if (approval) await answered(approval);
  };
  const deny = action("button.danger", {}, send(false), icon("deny"), "Deny");
  const approve = action("button.go", { disabled: true }, send(true), icon("allow"), "Approve");
  /** @type {HTMLButtonElement | undefined} */
  let meant;
  const mean = (/** @type {typeof meant} */ button) => {
    meant = button;
    for (const one of [deny, approve]) one.classList.toggle("meant", one === meant);
  };
  reason.onblur = () => mean(undefined);
  reason.onkeydown = (event) => {
    if (event.key === "Enter" && !event.repeat && !event.isComposing) meant?.click();
    if (event.key === "Escape") reason.blur();
  };
  return {
    element: h("div.answer", {}, reason, length, deny, approve),
    arm: () => setTimeout(() => (approve.disabled = false), armTime),
    /** @param {boolean} approving */
    prepare(approving) {
      reason.focus();
      mean(approving ? approve : deny);
    },
  };
}

/** @param {Approval} first @param {() => Promise<void>} answered */
export function approvalView(first, answered) {
  let a = first;
  const [standing, bar, left, args, footer] = [h("div.contents"), h("i"), h("span.left"), h("div"), h("footer")];
  const form = answerForm(a, (latest) => {
    update(latest);
    return answered();
  });
  const isOpen = () => a.state === "pending";
  const update = (/** @type {Approval} */ latest) => {
    if (!isOpen() && latest.state === "pending") return; // it was fetched before the answer
    a = latest;
    refill(standing, [a.state, a.approvers], () => (isOpen()
      ? a.approversNeeded > 1 && notice("plain", `It needs ${a.approversNeeded} different people. `, a.approvers.length > 0 && `${a.approvers.join(", ")} has approved.`)
      : ending(a)));
    refill(footer, isOpen(), (open) => open && (may("approver") ? form.element : h("p.muted", {}, "Your role can see this call, but cannot answer it.")));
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
    form.arm();
  };
  if (a.argsJson.length <= maxDrawn) drawArguments();
  else fill(args, h("button", { onclick: drawArguments }, `Show all ${number(a.argsJson.length)} characters, to approve`));
  update(a);
  const element = h("article.card.approval", {},
    h("header", {}, h("h2", {}, a.kind === "enable" && "Enable ", h("code", {}, callName(a.kind, a))), h("div.controls", {}, a.risk && badge(a.risk, `${a.risk} risk`), left)),
    h("div.countdown", {}, bar),
    h("div.body.stack", {},
      standing,
      facts({
        "Why it waits": a.reason, Rules: code(a.rules.join(", ")), Caller: a.caller || "anonymous",
        Session: a.session && h("a", { href: href("decisions", { session: a.session }) }, a.session), Folder: code(a.cwd),
        Asked: h("a", { href: href(`decisions/${a.decisionId}`), title: "Open the decision" }, moment(a.created)),
      }),
      h("div", {}, h("h3", {}, a.kind === "enable" ? "The agent's request" : "Arguments, as they will be sent (secrets masked)"), args)),
    footer);
  return { element, tick, update, isOpen, size: a.argsJson.length, prepare: form.prepare };
}
