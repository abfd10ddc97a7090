// What the trials of a draft share: a result that is kept in its tab, and says when it no longer holds.
/** @import {Child} from "../parts/dom.js" */
/** @import {Kept} from "./kept.js" */
import { h, lines, refill } from "../parts/dom.js";
import { describe, notice, select } from "../parts/widgets.js";
import { href } from "../router.js";
import { now, onStatus, status } from "../status.js";
import { read, write } from "../storage.js";
import { contentOf } from "./kept.js";

/** @param {string} text */
function digest(text) {
  let [low, high] = [0, 0];
  for (let i = 0; i < text.length; i++) {
    low = Math.imul(low ^ text.charCodeAt(i), 16_777_619);
    high = Math.imul(high, 31) + text.charCodeAt(i);
  }
  return `${low} ${high}`;
}

/**
 * @template T
 * @param {string} name @param {Kept} kept @param {AbortSignal} signal @param {(result: T, isCurrent: boolean) => Child} draw
 * @param {() => Record<string, string>} [basis] what else a result depends on, by what to call it
 */
export function trial(name, kept, signal, draw, basis = () => ({})) {
  const key = `${name} ${JSON.stringify([status.operator, kept.draft().source])}`;
  const stamp = () => ({ "The draft": digest(contentOf(kept.files)), ...basis() });
  const element = h("div.stack.result", { ariaLive: "polite" });
  /** @type {{stamp: Record<string, string>, result?: T, error?: string, version: number} | undefined} */
  let last = read(sessionStorage, key);
  let isRunning = false;
  const redraw = () => {
    const changed = last && Object.entries(stamp()).find(([what, value]) => last?.stamp[what] !== value)?.[0];
    element.classList.toggle("outdated", Boolean(changed) && !isRunning);
    refill(element, [isRunning, changed, last?.version], () => (isRunning ? h("p.muted", {}, "Working…") : last && [
      changed && notice("ask", h("strong", {}, "Out of date. "), `${changed} has changed since this was run.`),
      last.result ? h("div.contents", {}, draw(last.result, !changed)) : notice("deny", h("span.breaks", {}, lines(last.error ?? ""))),
    ]));
  };
  /** Must follow a change to the result. */
  const keep = () => {
    if (last) last.version = Math.random();
    if (!write(sessionStorage, key, last)) write(sessionStorage, key, undefined);
    redraw();
  };
  kept.onChange(redraw);
  onStatus(signal, redraw);
  return {
    element,
    keep,
    redraw,
    /** @param {() => Promise<T>} work */
    async run(work) {
      const began = stamp();
      isRunning = true;
      redraw();
      const outcome = await work().then((result) => ({ result }), (error) => ({ error: describe(error) }));
      isRunning = false;
      if (signal.aborted) return;
      last = { stamp: began, version: 0, ...outcome };
      keep();
    },
  };
}

/** A choice of how far back to take calls. @param {string} label @param {string} first */
export function period(label, first) {
  const hours = select(label, { "1": "Last hour", "24": "Last 24 hours", "168": "Last 7 days", "": "The whole log" }, read(sessionStorage, label) ?? first);
  hours.addEventListener("change", () => write(sessionStorage, label, hours.value));
  return { element: hours, since: () => (hours.value ? new Date(now() - Number(hours.value) * 3_600_000).toISOString() : undefined) };
}

/** @param {{id: string, args: string}} call */
export const callLink = ({ id, args }) => h("a.clip", { href: href(`decisions/${id}`) }, h("code", {}, args || "{}"));
