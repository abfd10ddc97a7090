// What a draft's author is told when its source changes, and asked where both have changed the same lines.
/** @import {Choice, Collision} from "../parts/merge.js" */
/** @import {Kept} from "./kept.js" */
import { fileDiffs } from "../parts/diff.js";
import { h, lines } from "../parts/dom.js";
import { counted } from "../parts/format.js";
import { action, confirm, notice, select, toast } from "../parts/widgets.js";

/** @param {string} title @param {string | undefined} text */
const version = (title, text) => h("div", {}, h("h3", {}, title), text ? h("pre.value", {}, lines(text)) : h("p.muted", {}, text === undefined ? "The file is removed." : "The lines are removed."));

/** @param {Collision} collision */
function question({ name, line, mine, theirs }) {
  const choice = select("What to keep", { "": "Choose…", mine: "Keep mine", theirs: "Take the source's", ...(line > 0 && { both: "Keep both" }) }, "");
  choice.required = true;
  return { choice, element: h("div.collision", {}, h("div.spread", {}, h("code.strong", {}, line > 0 ? `${name}:${line}` : name), choice), version("In the source", theirs), version("In your draft", mine)) };
}

/** @param {Kept} kept */
async function resolve(kept) {
  const collisions = kept.collisions();
  const questions = collisions.map(question);
  const about = h("p.muted", {}, "All other changes of both are kept.");
  if (!(await confirm("Choose where the changes collide", "Merge", about, questions.map(({ element }) => element)))) return;
  if (JSON.stringify(kept.collisions()) !== JSON.stringify(collisions)) return toast("ask", "The source has changed again, so nothing was merged.");
  kept.catchUp(questions.map(({ choice }) => /** @type {Choice} */ (choice.value)));
}

/** @param {Kept} kept @param {number} collisions */
export function sourceNotice(kept, collisions) {
  const withButton = (/** @type {import("../parts/dom.js").Child} */ text, /** @type {HTMLElement} */ button) => h("div.spread", {}, h("span", {}, text), button);
  const showChanges = async () => {
    await confirm("What changed in the source", "", fileDiffs(kept.mergedFrom ?? [], kept.origin.files));
    kept.mergedFrom = undefined;
    kept.save();
  };
  if (collisions > 0) {
    return notice("deny", withButton([h("strong", {}, "The source has changed since this draft was taken. "), `Its changes collide with yours in ${counted(collisions, "place")}.`],
      action("button.small", {}, () => resolve(kept), "Resolve…")));
  }
  return kept.mergedFrom && notice("ask", withButton([h("strong", {}, "The source has changed since this draft was taken. "), "Its changes are merged into your draft."],
    action("button.small", {}, showChanges, "Show them")));
}
