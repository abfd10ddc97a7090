/** @import {Approval} from "interlock/admin" */
import { h } from "./dom.js";
import { notice } from "./widgets.js";

/** @param {string[]} names */
const approved = (names) => names.length > 0 && `${names.join(", ")} ${names.length > 1 ? "have" : "has"} approved.`;

/** @param {Approval} a */
export function whoMustAnswer(a) {
  if (a.approversNeeded < 2 && a.quorums.length === 0) return false;
  return notice("plain", h("div", {},
    a.approversNeeded > 1 && h("div", {}, `It needs ${a.approversNeeded} different people. `, approved(a.approvers)),
    a.quorums.map((q) => h("div", {}, `It needs ${q.needed} of ${q.group}`, q.members.length > 0 && ` (listed: ${q.members.join(", ")})`, ". ", approved(q.approvers)))));
}
