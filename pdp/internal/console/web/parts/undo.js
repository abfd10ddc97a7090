// The steps back and forth through one text. A browser has one such list for a whole page, and clears it when a script sets a text.

/** @typedef {{text: string, start: number, end: number}} Snapshot with its selection */

const maxSteps = 200;
/** Typing with no pause of this many milliseconds is one step. */
const pauseTime = 700;

/** @param {string} text */
export function undoList(text) {
  /** @type {Snapshot[]} */
  let steps = [{ text, start: 0, end: 0 }];
  let [at, typedAt] = [0, 0];
  return {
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
