// A draft's files, and the problems in them.
/** @import {Draft, Problem} from "interlock/admin" */
import { call } from "../api.js";
import { fill, h, lines, relist } from "../parts/dom.js";
import { editor } from "../parts/editor.js";
import { icon } from "../parts/icons.js";
import { action, badge, confirm, describe } from "../parts/widgets.js";
import { may } from "../status.js";

const checkDelay = 350;

/** A draft lasts as long as its browser tab. @param {Draft} original */
export function keptDraft(original) {
  const key = `interlock.draft ${original.source}`;
  /** @type {Draft} */
  const draft = JSON.parse((may("admin") && sessionStorage.getItem(key)) || JSON.stringify(original));
  const drop = () => sessionStorage.removeItem(key);
  /** Returns whether the draft has changes. */
  const save = () => {
    const changed = JSON.stringify(draft.files) !== JSON.stringify(original.files);
    drop();
    try {
      if (changed) sessionStorage.setItem(key, JSON.stringify(draft));
    } catch {
      // One that is too large for the storage lasts as long as the page.
    }
    return changed;
  };
  return { draft, save, drop };
}

/**
 * Edits a draft in place.
 * @param {Draft} draft @param {Draft["files"]} original @param {boolean} singleFile @param {AbortSignal} signal
 * @param {(loads: boolean) => void} changed is told of each edit, and of each check
 */
export function draftEditor(draft, original, singleFile, signal, changed) {
  const [tabs, report] = [h("div.tabs"), h("footer.problems", { ariaLive: "polite" })];
  let open = draft.files[0];
  /** @type {Problem[] | undefined} */
  let problems;
  let [timer, turn] = [0, 0];

  const check = async () => {
    const own = turn;
    const found = await call("CheckDraft", { draft }, signal).then((response) => response.problems, (error) => [{ severity: "error", code: "", file: "", line: 0, message: describe(error) }]);
    if (own !== turn || signal.aborted) return;
    problems = found;
    changed(found.every((p) => p.severity !== "error"));
    draw();
  };
  const edited = (delay = checkDelay) => {
    [problems, turn] = [undefined, turn + 1];
    clearTimeout(timer);
    if (may("admin")) timer = window.setTimeout(check, delay);
    changed(false);
    draw();
  };
  const sheet = editor((text) => {
    if (open) open.text = text;
    edited();
  });
  const show = (/** @type {string} */ name, line = 0) => {
    open = draft.files.find((file) => file.name === name) ?? open;
    draw();
    if (line > 0) sheet.goTo(line);
  };
  const draw = () => {
    const inFile = (/** @type {string | undefined} */ name) => problems?.filter((p) => p.file === name) ?? [];
    relist(tabs, draft.files.map(({ name, text }) => ({
      name, isOpen: name === open?.name, isBroken: inFile(name).some((p) => p.severity === "error"), isEdited: !original.some((file) => file.name === name && file.text === text),
    })), ({ name, isOpen, isBroken, isEdited }) => h(isBroken ? "button.broken" : "button", { id: `file ${name}`, ariaPressed: String(isOpen), onclick: () => show(name) },
      name, isEdited && h("span.edited", { title: "Edited" })));
    sheet.show(open?.text ?? "", inFile(open?.name), !may("admin") || !open);
    if (!may("admin")) fill(report, h("span.muted", {}, "Only an admin can edit the policy."));
    else if (!problems) fill(report, h("span.muted", {}, "Checking…"));
    else if (problems.length === 0) fill(report, h("span.sound", {}, icon("allow"), "No problems"));
    else fill(report, problems.map((p) => h("button.problem", { onclick: () => show(p.file, p.line) }, badge(p.severity), h("span", {}, p.file && h("code", {}, p.line ? `${p.file}:${p.line} ` : `${p.file} `), lines(p.message)))));
  };

  const add = async () => {
    const name = h("input", { required: true, autofocus: true, placeholder: "refunds.rego", autocapitalize: "off" });
    if (!(await confirm("Add a file", "Add", h("label.field", {}, "Name: rules.yaml, data.json, data.yaml or *.rego", name)))) return;
    if (!draft.files.some((file) => file.name === name.value)) draft.files.push({ name: name.value, text: name.value.endsWith(".rego") ? "package interlock\n\n" : "" });
    show(name.value);
    edited(0);
  };
  const remove = async () => {
    if (!open || !(await confirm("Remove this file from the draft?", "Remove", h("code", {}, open.name)))) return;
    draft.files = draft.files.filter((file) => file !== open);
    open = draft.files[0];
    edited(0);
  };
  edited(0);
  return h("section.card.draft", {},
    h("header", {}, tabs, may("admin") && !singleFile && h("div.controls", {}, action("button.quiet", {}, remove, "Remove"), action("button.quiet", {}, add, icon("plus"), "Add file"))),
    sheet.element, report);
}
