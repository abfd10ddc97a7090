// What a draft would do to one call.
/** @import {Methods} from "interlock/admin" */
/** @import {Kept} from "./kept.js" */
import { call } from "../api.js";
import { h } from "../parts/dom.js";
import { explanation } from "../parts/explanation.js";
import { indent } from "../parts/json.js";
import { action, card, describe, effect, notice, select } from "../parts/widgets.js";
import { read, write } from "../storage.js";
import { trial } from "./trials.js";

/** @param {Methods["TryDraft"]["response"]} tried */
const ruling = ({ explanation: x, assumed }) => x && [
  h("div.ruling", {}, effect(x), h("code.strong", {}, x.rules.join(", ")), x.fired.length === 0 && h("span", {}, x.reason)),
  assumed && h("p.muted", {}, assumed),
  h("div.contents", {}, ...explanation(x)),
];

/** @param {Kept} kept @param {string} decisionId that of the call to start from, if any @param {Record<string, any>} memo @param {AbortSignal} signal */
export async function tryCard(kept, decisionId, memo, signal) {
  const { source } = kept.draft();
  const key = `call ${source}`;
  const { samples, fault } = await call("ListSampleCalls", { source, decisionId }, signal).then((found) => ({ ...found, fault: "" }), (error) => ({ samples: [], fault: describe(error) }));
  const text = h("textarea.call", { rows: 7, spellcheck: false, autocapitalize: "off", ariaLabel: "Call as JSON" });
  const typed = decisionId && !memo.hasTakenCall ? undefined : read(sessionStorage, key);
  memo.hasTakenCall = true;
  text.value = typed ?? indent(samples[0]?.callJson ?? '{"tool": "read_file", "args": {"path": ".env"}}');
  const result = trial("try", kept, signal, ruling, () => ({ "The call": text.value }));
  text.oninput = () => {
    write(sessionStorage, key, text.value);
    result.redraw();
  };
  if (decisionId) write(sessionStorage, key, text.value);

  const names = samples.map(({ name, decisionId }, i) => [`sample ${i}`, `${name} (${decisionId ? "as recorded" : "not called of late"})`]);
  const starts = select("Start from", { "": "Start from a recorded call or a known tool…", ...Object.fromEntries(names) }, "");
  starts.hidden = samples.length === 0;
  starts.onchange = () => {
    text.value = indent(samples[starts.selectedIndex - 1]?.callJson ?? text.value);
    text.dispatchEvent(new Event("input"));
  };
  const run = () => {
    write(sessionStorage, key, text.value);
    return result.run(() => call("TryDraft", { draft: kept.draft(), callJson: text.value }, signal));
  };
  const button = action("button", {}, run, "Try");
  text.onkeydown = (event) => (event.key === "Enter" && (event.ctrlKey || event.metaKey) ? button.click() : undefined);
  return card("Try a call", button, h("div.body.stack", {}, fault && notice("deny", fault), starts, text, result.element));
}
