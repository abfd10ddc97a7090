// Blocks that people have marked as wrong.
/** @import {Mark} from "interlock/admin" */
import { call } from "../api.js";
import { fill, h } from "../parts/dom.js";
import { counted, moment, number } from "../parts/format.js";
import { icon } from "../parts/icons.js";
import { action, confirm, download, field, notice, toast } from "../parts/widgets.js";
import { href } from "../router.js";
import { may } from "../status.js";

/** @param {Mark} mark */
const whyNoTest = (mark) => mark.whyNoTest || "the log does not hold the call as it came";

/** Downloads the marks that give a test, and names the others. */
export async function exportMarks() {
  const marks = (await call("ListMarks", {})).flatMap(({ mark }) => mark ?? []);
  if (marks.length === 0) return toast("plain", "No block is marked. Open a decision to mark it as wrong.");
  const [cases, omitted] = [marks.filter((mark) => mark.testCase), marks.filter((mark) => !mark.testCase)];
  if (cases.length > 0) download("false_blocks_test.jsonl", cases.map((mark) => `${mark.testCase}\n`).join(""));
  if (omitted.length === 0) return toast("allow", `The file has ${counted(cases.length, "test")}, one for each mark.`);
  await confirm(`No test for ${number(omitted.length)} of ${counted(marks.length, "mark")}`, "",
    h("p.muted", {}, cases.length > 0 ? `The file has ${counted(cases.length, "test")}. These are not in it:` : "Nothing was downloaded."),
    omitted.map((mark) => h("div.omitted", {},
      h("a", { href: href(`decisions/${mark.decisionId}`) }, h("code", {}, mark.rule), ` at ${moment(mark.time)}`), h("p", {}, `No test: ${whyNoTest(mark)}.`))));
}

/** @param {string} id @param {Mark | null} first */
export function marking(id, first) {
  const [button, note] = [h("div.contents"), h("div.contents")];
  const set = async (/** @type {boolean} */ wrong, comment = "") => draw((await call("MarkDecision", { id, wrong, comment })).mark);
  const ask = async () => {
    const comment = h("input", { maxLength: 500, autofocus: true });
    const about = h("p.muted", {}, "It then counts in its rule's false-block rate, and can be exported as a test case. The policy does not change.");
    if (await confirm("Mark this block as wrong", "Mark as wrong", about, field("Why should it have passed?", comment))) await set(true, comment.value);
  };
  const draw = (/** @type {Mark | null} */ mark) => {
    fill(button,
      mark?.testCase && h("button", { onclick: () => download("false_block_test.jsonl", `${mark.testCase}\n`) }, icon("download"), "Export test case"),
      may("approver") && (mark ? action("button", {}, () => set(false), "Remove the mark") : action("button", {}, ask, "Mark as wrong")));
    fill(note, mark && notice("ask", h("strong", {}, `Marked as wrong by ${mark.operator}.`), mark.comment && ` “${mark.comment}”`,
      !mark.testCase && ` It gives no test: ${whyNoTest(mark)}.`));
  };
  draw(first);
  return { button, note };
}
