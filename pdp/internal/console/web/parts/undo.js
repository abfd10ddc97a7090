// The steps back and forth through one text. A browser has one such list for a whole page, and clears it when a script sets a text.
import { mergeText } from "./merge.js";

/** @typedef {{text: string, start: number, end: number}} Snapshot with its selection */

const maxSteps = 200;
/** Typing with no pause of this many milliseconds is one step. */
const pauseTime = 700;

/** Keeps the selection on its letters, as far as it can. @param {Snapshot} step @param {string} text @returns {Snapshot} */
export function withText(step, text) {
  const moved = (/** @type {number} */ at) => (text.startsWith(step.text.slice(0, at)) ? at : Math.max(0, at + text.length - step.text.length));
  return { text, start: moved(step.start), end: moved(step.end) };
}

/** @param {string} text @param {string} base the source's text, of which each step is a draft */
export function undoList(text, base) {
  /** @type {Snapshot[]} */
  let steps = [{ text, start: 0, end: 0 }];
  let [at, typedAt] = [0, 0];
  return {
    /** Takes a change of the source into every step, so that to undo one's own work undoes nobody else's. @param {string} latest @param {string} shown the draft after it */
    rebase(latest, shown) {
      const isOwn = shown === steps[at]?.text; // as after a publish
      if (latest !== base && !isOwn) steps = steps.map((step) => withText(step, mergeText(base, step.text, latest, () => "mine")));
      base = latest;
    },
    current: () => /** @type {Snapshot} */ (steps[at]),
    /** @param {Snapshot} next @param {boolean} isTyped */
    add(next, isTyped) {
      const continues = isTyped && Date.now() - typedAt < pauseTime;
      steps = [...steps.slice(0, continues ? at : at + 1), next].slice(-maxSteps);
      at = steps.length - 1;
      typedAt = isTyped ? Date.now() : 0;
    },
    /** Returns whether there was such a step. @param {1 | -1} direction */
    move(direction) {
      typedAt = 0;
      if (!steps[at + direction]) return false;
      at += direction;
      return true;
    },
  };
}
