// How the console joins a draft with changes to its source.
import assert from "node:assert/strict";
import { test } from "node:test";

import { merge } from "../../../../pdp/internal/console/web/parts/merge.js";

/** Each letter is a line. @param {string} letters */
const file = (letters, name = "f") => ({ name, text: [...letters].join("\n") });
/** @param {ReturnType<typeof merge>} merged */
const summary = ({ files, collisions }) => `${files.map(({ name, text }) => `${name}=${text.replaceAll("\n", "")}`).join(" ")} ${collisions.length}`;

test("lines", () => {
  for (const [base = "", mine = "", theirs = "", want] of [
    ["abcde", "Xbcde", "abcdY", "XbcdY 0"], ["abcde", "aXcde", "abYde", "aXYde 0"], ["abc", "aXc", "aXc", "aXc 0"], ["abc", "ac", "abcY", "acY 0"],
    ["abc", "aXbc", "aYc", "aXYc 0"], ["abcd", "aXcdZ", "aXcd", "aXcdZ 0"],
    ["abc", "aXc", "aYc", "aYXc 1"], ["abc", "abcX", "abcY", "abcYX 1"], ["abc", "ac", "aYc", "aYc 1"], ["abc", "aXc", "ZYc", "ZYXc 1"], ["abcde", "ae", "abYde", "abYde 1"], ["abcde", "XbcdZ", "YbcdW", "YXbcdZ 2"],
  ]) assert.equal(summary(merge([file(base)], [file(mine)], [file(theirs)], ["both"])), `f=${want}`, `${base} ${mine} ${theirs}`);
});

test("files", () => {
  const [f, g] = [file("ab"), file("x", "g")];
  assert.equal(summary(merge([f], [f, g], [file("aY"), file("z", "h")])), "f=aY g=x h=z 0");
  assert.equal(summary(merge([f, g], [file("Xb"), g], [f])), "f=Xb 0");
  assert.equal(summary(merge([f, g], [g], [file("aY"), g], ["theirs"])), "g=x f=aY 1");
  assert.equal(summary(merge([f, g], [file("Xb"), g], [g])), "f=Xb g=x 1");
  assert.equal(summary(merge([f], [{ ...file("Xb", "new"), was: "f" }], [file("aY")])), "new=XY 0");
});

test("changes to different parts never collide", () => {
  let seed = 1;
  const random = (/** @type {number} */ n) => (seed = (seed * 48_271) % 2_147_483_647) % n;
  const changed = (/** @type {string} */ half, /** @type {string} */ letter) => [...half].map((line) => [line, line, "", letter, line + letter][random(5)]).join("");
  for (let i = 0; i < 2000; i++) {
    const [start, end] = [changed("abcde", "X"), changed("vwxyz", "Y")];
    assert.equal(summary(merge([file("abcde-vwxyz")], [file(`${start}-vwxyz`)], [file(`abcde-${end}`)])), `f=${start}-${end} 0`);
  }
});
