// A draft's files, and the problems in them.
/** @import {Problem} from "interlock/admin" */
/** @import {Kept} from "./kept.js" */
import { call } from "../api.js";
import { fill, h, lines, relist } from "../parts/dom.js";
import { editor } from "../parts/editor.js";
import { icon } from "../parts/icons.js";
import { action, badge, confirm, describe, field } from "../parts/widgets.js";
import { may } from "../status.js";
import { contentOf } from "./kept.js";

const checkDelay = 350;
const noFile = { text: "" };

/** @param {string} title @param {string} verb @param {Kept} kept @param {string} old */
async function askForName(title, verb, kept, old) {
  const name = h("input", { required: true, autofocus: true, placeholder: "refunds.rego", autocapitalize: "off", spellcheck: false, value: old });
  name.oninput = () => name.setCustomValidity(name.value.trim() !== old && kept.files.some((file) => file.name === name.value.trim()) ? "The draft has a file of this name." : "");
  return (await confirm(title, verb, field("Name: rules.yaml, data.json, data.yaml or *.rego", name))) && name.value.trim();
}

/**
 * @param {Kept} kept @param {Record<string, any>} memo @param {AbortSignal} signal
 * @param {(loads: boolean) => void} checked is told of each edit, and of each check
 */
export function draftEditor(kept, memo, signal, checked) {
  const [tabs, report] = [h("div.tabs"), h("footer.problems", { ariaLive: "polite" })];
  const openFile = () => kept.files.find(({ name }) => name === memo.file) ?? kept.files[0];
  /** @type {Problem[] | undefined} */
  let problems;
  let [timer, content] = [0, ""];

  const check = async () => {
    const own = content;
    const found = await call("CheckDraft", { draft: kept.draft() }, signal).then((response) => response.problems, (error) => [{ severity: "error", code: "", file: "", line: 0, message: describe(error) }]);
    if (own !== content || signal.aborted) return;
    problems = found;
    checked(found.every((p) => p.severity !== "error"));
    draw();
  };
  const changed = (delay = checkDelay) => {
    if (content !== contentOf(kept.files)) {
      [problems, content] = [undefined, contentOf(kept.files)];
      clearTimeout(timer);
      if (may("admin")) timer = window.setTimeout(check, delay);
      checked(false);
    }
    draw();
  };
  const sheet = editor(kept.save);
  const show = (/** @type {string} */ name, line = 0) => {
    if (name) memo.file = name;
    draw();
    if (line > 0) sheet.goTo(line);
  };
  const draw = () => {
    const open = openFile();
    const inFile = (/** @type {string | undefined} */ name) => problems?.filter((p) => p.file === name) ?? [];
    relist(tabs, kept.files.map(({ name, text }) => ({
      name, isOpen: name === open?.name, isBroken: inFile(name).some((p) => p.severity === "error"), isEdited: !kept.origin.files.some((file) => file.name === name && file.text === text),
    })), ({ name, isOpen, isBroken, isEdited }) => h(isBroken ? "button.broken" : "button", { id: `file ${name}`, ariaPressed: String(isOpen), onclick: () => show(name) },
      name, isEdited && h("span.edited", { title: "Edited" })));
    const base = kept.origin.files.find(({ name }) => name === (open?.was ?? open?.name));
    sheet.show(open ?? noFile, base?.text ?? "", inFile(open?.name), !may("admin") || !open);
    if (!may("admin")) fill(report, h("span.muted", {}, "Only an admin can edit the policy."));
    else if (!problems) fill(report, h("span.muted", {}, "Checking…"));
    else if (problems.length === 0) fill(report, h("span.sound", {}, icon("allow"), "No problems"));
    else fill(report, problems.map((p) => h("button.problem", { onclick: () => (p.file ? show(p.file, p.line) : check()) }, badge(p.severity), h("span", {}, p.file && h("code", {}, p.line ? `${p.file}:${p.line} ` : `${p.file} `), lines(p.message)))));
  };

  const add = async () => {
    const name = await askForName("Add a file", "Add", kept, "");
    if (!name) return;
    kept.files.push({ name, text: name.endsWith(".rego") ? "package interlock\n\n" : "" });
    memo.file = name;
    kept.save();
  };
  const rename = async () => {
    const file = openFile();
    const name = file && (await askForName("Rename this file", "Rename", kept, file.name));
    if (!file || !name) return;
    Object.assign(file, { name, was: file.was ?? file.name });
    memo.file = name;
    kept.save();
  };
  const remove = async () => {
    const open = openFile();
    if (!open || !(await confirm("Remove this file from the draft?", "Remove", h("code", {}, open.name)))) return;
    kept.files = kept.files.filter((file) => file !== open);
    kept.save();
  };
  kept.onChange(() => changed());
  changed(0);
  const controls = may("admin") && !kept.singleFile && h("div.controls", {},
    action("button.quiet", {}, rename, "Rename"), action("button.quiet", {}, remove, "Remove"), action("button.quiet", {}, add, icon("plus"), "Add file"));
  return { show, element: h("section.card.draft", {}, h("header", {}, tabs, controls), sheet.element, report) };
}
