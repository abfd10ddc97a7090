// Who must answer an approval, and whether this person can. Only for what to offer: the server checks each answer.
/** @import {Approval} from "interlock/admin" */
import { may, status } from "../status.js";
import { h } from "./dom.js";
import { notice } from "./widgets.js";

/** @param {string} login */
const parts = (login) => login.normalize("NFKC").toUpperCase().toLowerCase().trim().replace(/^.*\\/, "").replace(/^@/, "").split("@");

/** As the server tells people apart: only two addresses at different domains are two people of one name. @param {string} login */
function isMe(login) {
  const [[name, domain], [myName, myDomain]] = [parts(login), parts(status.operator)];
  return name === myName && (domain === myDomain || !domain || !myDomain);
}

/** Why this person can neither approve nor deny, or "". @param {Approval} a */
export function whyNoAnswer(a) {
  if (!may("approver")) return "Your role can see this call, but cannot answer it.";
  const mine = status.groups.map((group) => group.toLowerCase());
  if (a.quorums.length === 0 || a.quorums.some((q) => q.members.some(isMe) || mine.includes(q.group.toLowerCase()))) return "";
  return `Only a member of ${a.quorums.map((q) => q.group).join(" or ")} can answer this call.`;
}

/** Why this person can only deny, or "". @param {Approval} a */
export function whyNoApproval(a) {
  if (isMe(a.caller)) return "You are the caller, so you can only deny it.";
  return a.approvers.some(isMe) ? "You have approved it, and can still deny it." : "";
}

/** @param {string[]} names */
const approved = (names) => names.length > 0 && `${names.join(", ")} ${names.length > 1 ? "have" : "has"} approved.`;

/** @param {Approval} a */
export function whoMustAnswer(a) {
  if (a.approversNeeded < 2 && a.quorums.length === 0) return false;
  return notice("plain", h("div", {},
    a.approversNeeded > 1 && h("div", {}, `It needs ${a.approversNeeded} different people. `, approved(a.approvers)),
    a.quorums.map((q) => h("div", {}, `It needs ${q.needed} of ${q.group}`, q.members.length > 0 && ` (listed: ${q.members.join(", ")})`, ". ", approved(q.approvers)))));
}
