// How a tool stands, and the controls that change that.
/** @import {Grant, KnownTool, Standing} from "interlock/admin" */
import { call } from "../api.js";
import { h, visible } from "../parts/dom.js";
import { callerName, callName, capitalised, moment } from "../parts/format.js";
import { action, confirm, field, select, toast } from "../parts/widgets.js";
import { may } from "../status.js";

/** @type {Record<string, [tone: string, label: string]>} */
const states = {
  runs: ["allow", "runs"], granted: ["allow", "granted"], asks: ["ask", "asks first"], by_rules: ["plain", "rules decide"], unknown: ["plain", "not known"],
  off: ["plain", "off"], held: ["deny", "held"], refused: ["deny", "refused"], hidden: ["plain", "hidden"], stopped: ["deny", "stopped"],
};

/** @param {Standing} standing */
const labelOf = ({ state }) => states[state]?.[1] ?? state;

/** The state for the callers that have their own, and then for all others. @param {KnownTool} t */
export function stateKeys({ standing, exceptions }) {
  const key = (/** @type {Standing} */ one, suffix = "") => h(`span.key.${states[one.state]?.[0] ?? "plain"}`, {}, labelOf(one) + suffix);
  const others = exceptions.filter((one, i) => one.state !== standing?.state && exceptions.findIndex(({ state }) => state === one.state) === i);
  return standing && [others.map((one) => key(one, " for some")), key(standing, others.length > 0 ? " for others" : "")];
}

/** @param {Grant} grant @param {() => Promise<unknown>} changed */
export const endGrantButton = ({ approvalId }, changed) => may("approver") && action("button.link", {}, async () => {
  await call("EndGrant", { approvalId });
  toast("allow", "The grant has ended.");
  await changed();
}, "End the grant");

/** A standing with its cause and its end, if it has a cause. @param {Standing} standing @param {() => Promise<unknown>} changed */
export function causeLine(standing, changed) {
  const { cause, caller, until, grant, switch: by } = standing;
  const remove = async () => {
    await call("RemoveSwitch", { switch: by });
    toast("allow", "The switch is removed.");
    await changed();
  };
  const ownEnd = (grant ?? by)?.until;
  return cause !== "" && h("p.cause", {},
    h("strong", {}, capitalised(labelOf(standing)), caller !== undefined && ` for ${callerName(caller)}`, until && ` until ${moment(until)}`), `: ${cause}. `,
    ownEnd && ownEnd !== until && `The ${grant ? "grant" : "switch"} ends at ${moment(ownEnd)}. `,
    grant ? endGrantButton(grant, changed) : by && may("admin") && action("button.link", {}, remove, ownEnd ? "End it now" : "Remove the switch"));
}

const lengths = { "300s": "5 minutes", "900s": "15 minutes", "3600s": "1 hour", "28800s": "8 hours", "86400s": "24 hours", "": "Until it is switched again" };

/** @param {KnownTool} t @param {{enabled: boolean, duration?: string, caller?: string}} to */
async function setSwitch(t, to) {
  const { switch: made, caveat } = await call("SwitchTool", { server: t.server, tool: t.tool, ...to });
  toast(caveat ? "ask" : "allow", `${callName("tool", t)} is ${to.enabled ? "enabled" : "disabled"}${to.caller ? ` for ${to.caller}` : ""}${made?.until ? ` until ${moment(made.until)}` : ""}. ${caveat}`);
}

/** @param {KnownTool} t */
async function askToSwitch(t) {
  const position = select("Switch it", { on: "On", off: "Off" }, t.enabled ? "off" : "on");
  const [length, caller] = [select("For", lengths, "900s"), h("input", { placeholder: "All callers", autocapitalize: "off", spellcheck: false })];
  const about = h("p.muted", {}, "When the time is up, the tool is as it was before. To switch it off also ends its grants.");
  if (!(await confirm(`Switch ${callName("tool", t)}`, "Switch", about, field("Switch it", position), field("For", length), field("Only for this caller", caller)))) return;
  await setSwitch(t, { enabled: position.value === "on", duration: length.value || undefined, caller: caller.value.trim() || undefined });
}

/** @param {KnownTool} t @param {() => Promise<unknown>} changed */
export function switchControls(t, changed) {
  const name = visible(callName("tool", t));
  const why = t.policy === "hidden" && !t.enabledForSome ? "No switch admits a tool that the policy does not" : may("admin") ? "" : "Only an admin can switch tools";
  // Where a switch is for a time or for one caller, no click alone enables the tool for good.
  const mustAsk = t.switches.some((s) => s.until || s.caller !== undefined);
  const flip = () => (mustAsk && !t.enabledForSome ? askToSwitch(t) : setSwitch(t, { enabled: !t.enabledForSome })).then(changed);
  return {
    toggle: action("button.switch", { id: `switch ${name}`, role: "switch", ariaChecked: String(t.enabledForSome), ariaLabel: `Enable ${name}`, disabled: why !== "", title: why }, flip),
    timed: why === "" && action("button.quiet", { ariaLabel: `Switch ${name} for a time` }, () => askToSwitch(t).then(changed), "For a time…"),
  };
}
