// The edits that `interlock suggest` proposes, for a draft.
/** @import {Suggested} from "interlock/admin" */
/** @import {Kept} from "./kept.js" */
import { call } from "../api.js";
import { h } from "../parts/dom.js";
import { counted, number } from "../parts/format.js";
import { action, card, notice } from "../parts/widgets.js";
import { callLink, period, trial } from "./trials.js";

/** @param {Kept} kept @param {(name: string, line: number) => void} showLine @param {AbortSignal} signal */
export function suggestionsCard(kept, showLine, signal) {
  const hours = period("Calls to look at", "168");
  const run = () => result.run(() => call("SuggestEdits", { draft: kept.draft(), since: hours.since() }, signal));

  /** @param {Suggested["edits"][number]} edit */
  const apply = async ({ file: edited }) => {
    const file = kept.files.find(({ name }) => name === edited?.name);
    if (!file || !edited) return;
    const before = file.text.split("\n");
    showLine(file.name, 0); // so that the edit is a step to undo
    file.text = edited.text;
    kept.save();
    showLine(file.name, 1 + edited.text.split("\n").findIndex((line, i) => line !== before[i]));
    await run();
  };
  /** @param {Suggested} suggested @param {boolean} isCurrent */
  const report = ({ asks, unjudged, edits }, isCurrent) => [
    h("p", {}, h("strong", {}, `The draft asks about ${counted(asks, "recorded call")}.`), Number(asks) > 0 && edits.length === 0 && " No narrow edit passes any of them.",
      Number(unjudged) > 0 && ` ${number(unjudged)} more could not be judged.`),
    edits.map((edit) => h("div.shift.suggestion", {},
      h("div.spread", {}, h("span", {}, "Add ", h("code.strong", {}, edit.entry), " to ", h("code", {}, edit.key)), action("button.small", { disabled: !isCurrent }, () => apply(edit), "Open as a draft")),
      h("p.muted", {}, `${counted(edit.passes, "call")} would no longer ask.`),
      edit.caution && notice("ask", `Caution: ${edit.caution}.`),
      edit.examples.map(callLink))),
  ];
  /** @type {ReturnType<typeof trial<Suggested>>} */
  const result = trial("suggestions", kept, signal, report, () => ({ "The period": hours.element.value }));
  hours.element.onchange = result.redraw;
  return card("Suggested edits", [hours.element, action("button", {}, run, "Suggest")],
    h("div.body.stack", {}, h("p.muted", {}, "The narrowest additions that would remove the most asks."), result.element));
}
