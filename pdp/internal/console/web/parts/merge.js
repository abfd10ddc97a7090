// Joins two changes of the same files, line by line.
import { compare } from "./diff.js";

/**
 * @typedef {import("./diff.js").File} File
 * @typedef {{from: number, to: number, lines: string[]}} Hunk what takes the place of some lines of the original
 * @typedef {{name: string, line: number, mine: string | undefined, theirs: string | undefined}} Collision with undefined for a file that was removed
 * @typedef {"mine" | "theirs" | "both"} Choice
 */

/** @param {string[]} original @param {string[]} changed */
function hunksOf(original, changed) {
  /** @type {Hunk[]} */
  const hunks = [];
  let at = 0;
  for (const { sign, text } of compare(original, changed)) {
    if (sign !== " " && hunks.at(-1)?.to !== at) hunks.push({ from: at, to: at, lines: [] });
    if (sign !== "+") at++;
    const last = hunks.at(-1);
    if (last && sign === "-") last.to = at;
    if (last && sign === "+") last.lines.push(text);
  }
  // Where as many lines come as go, each is a change of its own.
  return hunks.flatMap((hunk) => (hunk.lines.length === hunk.to - hunk.from ? hunk.lines.map((line, i) => ({ from: hunk.from + i, to: hunk.from + i + 1, lines: [line] })) : hunk));
}

/** A part of the original, after the hunks in it. @param {string[]} original @param {number} from @param {number} to @param {Hunk[]} hunks */
function applied(original, from, to, hunks) {
  const parts = hunks.map((hunk, i) => [...original.slice(hunks[i - 1]?.to ?? from, hunk.from), ...hunk.lines]);
  return [...parts.flat(), ...original.slice(hunks.at(-1)?.to ?? from, to)];
}

/**
 * Two hunks collide if they change the same line, or add lines at the same place.
 * @param {string} base @param {string} mine @param {string} theirs @param {(line: number, mine: string, theirs: string) => Choice} choose
 */
export function mergeText(base, mine, theirs, choose) {
  const original = base.split("\n");
  const [ours, others] = [hunksOf(original, mine.split("\n")), hunksOf(original, theirs.split("\n"))];
  /** @type {{from: number, to: number, hunks: Hunk[]}[]} */
  const groups = [];
  for (const hunk of [...ours, ...others].sort((a, b) => a.from - b.from || a.to - b.to)) {
    const last = groups.at(-1);
    if (last && (hunk.from < last.to || hunk.to === last.from)) Object.assign(last, { to: Math.max(last.to, hunk.to), hunks: [...last.hunks, hunk] });
    else groups.push({ from: hunk.from, to: hunk.to, hunks: [hunk] });
  }
  return applied(original, 0, original.length, groups.map(({ from, to, hunks }) => {
    const [a = [], b = []] = [ours, others].map((side) => applied(original, from, to, hunks.filter((hunk) => side.includes(hunk))));
    if (hunks.length === 1 || JSON.stringify(a) === JSON.stringify(b)) return { from, to, lines: hunks.some((hunk) => ours.includes(hunk)) ? a : b };
    return { from, to, lines: { mine: a, theirs: b, both: [...b, ...a] }[choose(from + 1, a.join("\n"), b.join("\n"))] };
  })).join("\n");
}

/**
 * Returns the files with both changes. Where those collide, the choices count in their order, and then "mine".
 * @param {File[]} base @param {(File & {was?: string})[]} mine with the name in the base of each that was renamed @param {File[]} theirs @param {Choice[]} [choices]
 */
export function merge(base, mine, theirs, choices = []) {
  /** @type {Collision[]} */
  const collisions = [];
  const choose = (/** @type {Collision} */ collision) => choices[collisions.push(collision) - 1] ?? "mine";
  const textIn = (/** @type {File[]} */ files, /** @type {string} */ name) => files.find((file) => file.name === name)?.text;
  // A file that was renamed takes the changes made under its old name, unless another file has either name now.
  const nameInBase = (/** @type {typeof mine[number]} */ { name, was }) => (was && textIn(mine, was) === undefined && textIn(theirs, name) === undefined ? was : name);
  const names = new Map(mine.map((file) => [nameInBase(file), file.name]));
  for (const { name } of theirs) if (!names.has(name)) names.set(name, name);
  const files = [...names].flatMap(([old, name]) => {
    const [was, own, other] = [textIn(base, old), textIn(mine, name), textIn(theirs, old)];
    let text = own === was ? other : own;
    if (own !== was && other !== was && own !== other) {
      text = own !== undefined && other !== undefined
        ? mergeText(was ?? "", own, other, (line, mine, theirs) => choose({ name, line, mine, theirs }))
        : { mine: own, theirs: other, both: own ?? other }[choose({ name, line: 0, mine: own, theirs: other })];
    }
    return text === undefined ? [] : [{ name, text, ...(old !== name && other !== undefined && { was: old }) }];
  });
  return { files, collisions };
}
