/** @import {Child} from "./dom.js" */
/** @import {Icon} from "./icons.js" */
import { h, lines } from "./dom.js";
import { capitalised } from "./format.js";
import { icon } from "./icons.js";

/** @typedef {"allow" | "ask" | "deny" | "plain"} Tone */

/** @type {Record<string, Tone>} */
const tones = {
  allow: "allow", approved: "allow", used: "allow", auto: "allow", ran: "allow", enabled: "allow",
  ask: "ask", pending: "ask", medium: "ask", warning: "ask", waiting: "ask", failed: "ask",
  deny: "deny", denied: "deny", timeout: "deny", high: "deny", error: "deny", refuse: "deny", stale: "deny", not_run: "deny", stop: "deny",
};

/** @param {string} word */
export const toneOf = (word) => (Object.hasOwn(tones, word) && tones[word]) || "plain";

/** @param {string} word an effect, a state, a mode or a risk @param {string} [text] */
export const badge = (word, text = word) => h(`span.badge.${toneOf(word)}`, {}, text);

/** @param {{effect: string, shadow: string}} ruling */
export const effect = ({ effect, shadow }) => (shadow && shadow !== effect
  ? h(`span.badge.would.${toneOf(shadow)}`, { title: `The effect was ${effect}` }, `would ${shadow}`)
  : badge(effect));

/** @param {string} title @param {Child} about @param {Child[]} controls */
export const heading = (title, about, ...controls) => h("header.heading", {}, h("div", {}, h("h1", {}, title), h("p.muted", {}, about)), h("div.controls", {}, controls.flat()));

/** @param {Child} title @param {Child} aside @param {Child[]} content */
export const card = (title, aside, ...content) => h("section.card", {}, h("header", {}, h("h2", {}, title), h("div.controls", {}, aside)), ...content);

/** @param {Tone} tone @param {Child[]} content */
export const notice = (tone, ...content) => h(`div.notice.${tone}`, {}, icon(tone === "plain" ? "info" : tone === "allow" ? "allow" : "warning"), h("div", {}, ...content));

/** @param {Icon} symbol @param {string} title @param {Child[]} advice */
export const empty = (symbol, title, ...advice) => h("div.empty", {}, icon(symbol), h("strong", {}, title), h("p", {}, ...advice));

/** An error as a sentence. @param {unknown} error */
export const describe = (error) => (error instanceof Error ? error.message : String(error)).replace(/^(the|a|an|this|that|there|no|too|at|log|two|running|only|your)(?= )/, capitalised);

/** @param {unknown} error */
export const failure = (error) => empty("warning", "This cannot be shown", describe(error));

/** @param {string} name @param {Child} value */
function fact(name, value) {
  const shown = h("dd", {}, value);
  return h(shown.textContent.length > 26 ? "div.long" : "div", {}, h("dt", {}, name), shown);
}

/** Names and values. One that is empty is left out. @param {Record<string, Child>} all */
export const facts = (all) => h("dl.facts", {}, Object.entries(all).map(([name, value]) => value && fact(name, value)));

/** @param {string} text */
export const code = (text) => text !== "" && h("code", {}, text);

/** @param {string} title @param {string} text */
export const folded = (title, text) => h("details", {}, h("summary", {}, title), h("pre.source", {}, lines(text)));

/** @param {Tone} tone @param {string} text */
export function toast(tone, text) {
  const shown = notice(tone, text);
  document.getElementById("toasts")?.replaceChildren(shown);
  setTimeout(() => shown.remove(), tone === "deny" || tone === "ask" ? 12_000 : 4000);
}

/**
 * A button that takes no second press while it works, and tells of a failure. Nor does it take the
 * second click of a double click, which was aimed at whatever had its place before.
 * @param {"button" | `button.${string}`} selector @param {Partial<HTMLButtonElement>} properties @param {() => Promise<unknown>} work @param {Child[]} label
 */
export function action(selector, properties, work, ...label) {
  const button = h(selector, properties, ...label);
  button.type = "button";
  button.onclick = async (event) => {
    if (button.ariaBusy || event.detail > 1) return;
    button.ariaBusy = "true";
    await work().catch((error) => error.name === "AbortError" || toast("deny", describe(error)));
    button.ariaBusy = null;
  };
  return button;
}

/** A choice among a few. @param {string} label @param {Record<string, string>} names by value @param {string} chosen @param {(value: string) => void} choose */
export function segments(label, names, chosen, choose) {
  const buttons = Object.entries(names).map(([value, name]) => h("button", {
    type: "button",
    ariaPressed: String(value === chosen),
    onclick({ currentTarget }) {
      for (const button of buttons) button.ariaPressed = String(button === currentTarget);
      choose(value);
    },
  }, name));
  return h("div.segments", { role: "group", ariaLabel: label }, buttons);
}

/** @param {string} label @param {Record<string, string>} names by value @param {string} chosen */
export const select = (label, names, chosen) => h("select", { ariaLabel: label }, Object.entries(names).map(([value, name]) => h("option", { value, selected: value === chosen }, name)));

/** @param {string} label @param {HTMLElement} control */
export const field = (label, control) => h("label.field", {}, label, control);

/** Asks before an act. With no verb, it only shows something. @param {string} title @param {string} verb @param {Child[]} content @returns {Promise<boolean>} */
export function confirm(title, verb, ...content) {
  return new Promise((resolve) => {
    const onsubmit = (/** @type {Event} */ event) => {
      event.preventDefault();
      dialog.close("yes");
    };
    /** @type {HTMLDialogElement} */
    const dialog = h("dialog", { ariaLabel: title }, h("form", { onsubmit }, h("h2", {}, title), h("div.stack", {}, ...content), h("footer.controls", {},
      action("button", {}, async () => dialog.close(), verb ? "Cancel" : "Close"), verb && h("button.primary", {}, verb))));
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
    addEventListener("popstate", () => dialog.close(), { once: true });
    document.body.appendChild(dialog).showModal();
  });
}

/** @param {string} name @param {BlobPart} content */
export function download(name, content) {
  const url = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  h("a", { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}
