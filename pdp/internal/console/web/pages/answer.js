// The form that answers one call. It takes one answer, by a gesture that began after the call was shown.
/** @import {Asked} from "interlock/admin" */
import { call } from "../api.js";
import { h } from "../parts/dom.js";
import { callName, number, seconds } from "../parts/format.js";
import { icon } from "../parts/icons.js";
import { action, select, toast } from "../parts/widgets.js";

/** The form takes nothing until the call has been shown, and no stray key or click has come, for this many milliseconds. */
const quietTime = 500;

/** @param {Asked} asked @param {(latest: Asked) => Promise<void>} answered */
export function answerForm({ approval: a, standing: first }, answered) {
  const reason = h("input", { placeholder: "Reason for the agent. Enter denies", ariaLabel: "Reason", maxLength: 500 });
  const length = a.kind === "enable"
    ? select("For how long", { "": `For ${number(Math.round(seconds(a.enablesFor) / 60))} minutes`, "300s": "For 5 minutes", "28800s": "For 8 hours" }, "")
    : select("What to approve", { "": "This call only", "600s": "This tool and rules for 10 minutes", "3600s": "This tool and rules for 1 hour" }, "");
  length.hidden = !first.takesGrant;
  let [isReady, isSent, isClosed, mayApprove, timer] = [false, false, false, false, 0];
  /** Why this person cannot approve, if so. */
  let bar = "";
  /** The button that A or D has chosen. @type {HTMLButtonElement | undefined} */
  let meant;

  const draw = () => {
    deny.disabled = !isReady || isSent || isClosed;
    approve.disabled = deny.disabled || !mayApprove || bar !== "";
    approve.title = bar;
    for (const one of [deny, approve]) one.classList.toggle("meant", one === meant);
  };
  const mean = (/** @type {typeof meant} */ button) => {
    meant = button;
    draw();
  };
  /** Drops a gesture that has begun, and takes none until things are quiet. */
  const pause = () => {
    approve.blur();
    isReady = false;
    mean(undefined);
    clearTimeout(timer);
    timer = window.setTimeout(() => {
      isReady = !document.hidden;
      draw();
    }, quietTime);
  };
  const send = (/** @type {boolean} */ approving) => async () => {
    isSent = true;
    draw();
    const request = { id: a.id, approve: approving, comment: reason.value, grant: (approving && length.value) || undefined };
    const { approval, standing } = await call("AnswerApproval", request).catch((error) => {
      isSent = false;
      pause();
      throw error;
    });
    toast(approving ? "allow" : "plain", `You ${approving ? "approved" : "denied"} ${callName(a.kind, a)}.`);
    reason.blur();
    isSent = false; // one of several approvers can still deny
    pause();
    if (approval && standing) await answered({ approval, standing });
  };
  const deny = action("button.danger", {}, send(false), icon("deny"), "Deny");
  const approve = action("button.go", {}, send(true), icon("allow"), "Approve");

  // Enter in the reason can only deny, so no text that is typed there approves.
  reason.onblur = approve.onblur = () => mean(undefined);
  reason.onfocus = () => deny.disabled || mean(deny);
  reason.onkeydown = (event) => {
    if (event.key === "Enter" && !event.repeat && !event.isComposing) deny.click();
    if (event.key === "Escape") reason.blur();
  };
  deny.onkeydown = approve.onkeydown = (event) => {
    if (event.key === "Enter" && event.repeat) event.preventDefault();
    if (event.key === "Escape" || (event.key === " " && meant === approve)) {
      event.preventDefault();
      pause();
    }
  };
  const element = h("div.answer", {}, reason, length, deny, approve);
  element.onpointerdown = () => isReady || pause();
  pause();
  return {
    element,
    pause,
    /** Says that all of the arguments are shown. */
    allowApproval() {
      mayApprove = true;
      pause();
    },
    /** @param {string} why It is empty to lift the bar. */
    barApproval(why) {
      bar = why;
      draw();
    },
    close() {
      isClosed = true;
      mean(undefined);
    },
    /** Begins a gesture, which Enter completes. @param {boolean} approving */
    prepare(approving) {
      const button = approving ? approve : deny;
      if (button.disabled) {
        if (!isReady && !isClosed) toast("plain", "Nothing was answered: read the call, then press the key again.");
        return pause();
      }
      (approving ? approve : reason).focus();
      mean(button);
    },
  };
}
