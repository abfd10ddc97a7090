// What a draft would do: to one call, and to those in the audit log.
/** @import {Draft, Explanation, Methods} from "interlock/admin" */
import { call } from "../api.js";
import { fill, h, lines } from "../parts/dom.js";
import { explanation } from "../parts/explanation.js";
import { counted, number } from "../parts/format.js";
import { action, card, describe, effect, notice, select } from "../parts/widgets.js";
import { href } from "../router.js";
import { now } from "../status.js";

const maxChanges = 50;

/** @param {unknown} error */
const refused = (error) => notice("deny", h("span.breaks", {}, lines(describe(error))));

/** @param {Draft} draft @param {AbortSignal} signal */
function tryCard(draft, signal) {
  const text = h("textarea.call", { rows: 3, spellcheck: false, autocapitalize: "off", ariaLabel: "Call as JSON", value: '{"tool": "read_file", "args": {"path": ".env"}}' });
  const result = h("div.stack.result", { ariaLive: "polite" });
  const run = () => {
    result.classList.remove("outdated");
    return call("TryDraft", { draft, callJson: text.value }, signal).then(({ explanation: x }) => x && show(x), (error) => fill(result, refused(error)));
  };
  const show = (/** @type {Explanation} */ x) => fill(result,
    h("div.ruling", {}, effect(x), h("code.strong", {}, x.rules.join(", ")), x.fired.length === 0 && h("span", {}, x.reason)), ...explanation(x));
  const button = action("button", {}, run, "Try");
  text.onkeydown = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) ? button.click() : undefined;
  return card("Try a call", button, h("div.body.stack", {}, text, result));
}

/** @param {Methods["ReplayDraft"]["response"]} replay */
function report({ total, changed, unjudged, changes }) {
  return [
    notice(Number(changed) > 0 ? "ask" : "allow", h("strong", {}, `${number(changed)} of ${counted(total, "call")} would change.`),
      Object.entries(unjudged).map(([cause, count]) => h("p", {}, `${number(count)} could not be judged: ${cause}.`))),
    changes.slice(0, maxChanges).map(({ tool, before, after, count, examples }) => before && after && h("div.shift", {},
      h("div.spread", {}, h("code.strong.clip", {}, tool || "other tools"), h("strong", {}, `${number(count)} ×`)),
      h("div.ruling", {}, effect(before), "→", effect(after), h("code", {}, after.rule)),
      h("p.muted", {}, examples[0]?.reason),
      examples.map(({ id, args }) => h("a.clip", { href: href(`decisions/${id}`) }, h("code", {}, args.slice(0, 200) || "{}"))))),
    changes.length > maxChanges && h("p.muted", {}, `And ${counted(changes.length - maxChanges, "smaller group")}.`),
  ];
}

/** @param {Draft} draft @param {AbortSignal} signal */
function replayCard(draft, signal) {
  const hours = select("Calls to replay", { "1": "Last hour", "24": "Last 24 hours", "168": "Last 7 days", "": "The whole log" }, "24");
  const result = h("div.body.stack.result", { ariaLive: "polite" }, h("p.muted", {}, "See which recorded calls the draft would have decided otherwise."));
  const run = () => {
    result.classList.remove("outdated");
    fill(result, h("p.muted", {}, "Replaying…"));
    const since = hours.value ? new Date(now() - Number(hours.value) * 3_600_000).toISOString() : undefined;
    return call("ReplayDraft", { draft, since }, signal).then((replay) => fill(result, report(replay)), (error) => fill(result, refused(error)));
  };
  return card("Replay history", [hours, action("button", {}, run, "Replay")], result);
}

/** @param {Draft} draft @param {AbortSignal} signal */
export function trials(draft, signal) {
  const element = h("div.contents", {}, tryCard(draft, signal), replayCard(draft, signal));
  let tried = JSON.stringify(draft);
  /** Says of the results that they are for an earlier draft, if it has changed. */
  const outdate = () => {
    if (tried === JSON.stringify(draft)) return;
    tried = JSON.stringify(draft);
    for (const result of element.querySelectorAll(".result:has(.ruling, .notice)")) result.classList.add("outdated");
  };
  return { element, outdate };
}
