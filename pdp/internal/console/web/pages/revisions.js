/** @import {Methods} from "interlock/admin" */
import { call } from "../api.js";
import { fileDiffs } from "../parts/diff.js";
import { h, refill } from "../parts/dom.js";
import { moment, short } from "../parts/format.js";
import { action, badge, card, confirm, field, toast } from "../parts/widgets.js";
import { may } from "../status.js";

/** @typedef {Methods["ListRevisions"]["response"]["revisions"][number]} Revision */

/** Who put a revision in force, and why. @param {Revision} revision */
const notesOf = ({ notes }) => [
  !notes.some((note) => note.action === "publish") && h("p.muted", {}, "Loaded from the source"),
  notes.map(({ action, operator, comment, time }) => h("p", {},
    h("span.muted", {}, `${action === "publish" ? "Published" : "Put back in force"} by ${operator}, ${moment(time)}`), comment && ` “${comment}”`)),
];

/** A source's revisions, newest first. @param {string} source @param {AbortSignal} signal @param {() => Promise<unknown>} rolledBack */
export function revisions(source, signal, rolledBack) {
  const mayRollBack = may("admin") && source !== "(embedded)";
  const compare = async (/** @type {string} */ inForce, /** @type {string} */ id, /** @type {string} */ verb) => {
    const [before, after] = await Promise.all([call("GetRevision", { source, id: inForce }), call("GetRevision", { source, id })]);
    const [diffs, comment] = [fileDiffs(before.files, after.files), h("input", { maxLength: 300 })];
    const about = diffs.length > 0 ? `From ${short(inForce)}, which is in force, to ${short(id)}:` : "Its files are those in force. It was loaded by another version of Interlock.";
    if (!(await confirm(verb ? `Put ${short(id)} in force?` : `Revision ${short(id)}`, verb, verb && field("Comment", comment), h("p.muted", {}, about), diffs))) return;
    const { caveat } = await call("RollBack", { source, id, comment: comment.value });
    toast(caveat ? "ask" : "allow", `Revision ${short(id)} is in force. ${caveat}`);
    await rolledBack();
  };
  const draw = (/** @type {Revision[]} */ kept) => kept.map((r) => {
    const verb = !mayRollBack ? "" : r.newest ? "Restore" : "Roll back";
    const open = () => compare(kept.find(({ inForce }) => inForce)?.id ?? "", r.id, verb);
    return h("div.revision", {},
      h("div.spread", {}, h("span", {}, h("code.strong", {}, short(r.id)), h("time.muted", {}, moment(r.loaded))), r.inForce ? badge("allow", "in force") : action("button.quiet", {}, open, verb ? `${verb}…` : "Compare")),
      notesOf(r));
  });
  const list = h("div.rows.revisions");
  return { element: card("Revisions", null, list), refresh: async () => refill(list, (await call("ListRevisions", { source }, signal)).revisions.reverse(), draw) };
}
