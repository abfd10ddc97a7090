import { call } from "../api.js";
import { fileDiffs } from "../parts/diff.js";
import { fill, h, refill } from "../parts/dom.js";
import { short } from "../parts/format.js";
import { icon } from "../parts/icons.js";
import { action, confirm, download, empty, heading, notice, select, toast } from "../parts/widgets.js";
import { go, href } from "../router.js";
import { may, onStatus, refreshStatus, status } from "../status.js";
import { draftEditor, keptDraft } from "./draft.js";
import { revisions } from "./revisions.js";
import { trials } from "./trials.js";

/** @type {import("../router.js").Page} */
export async function policy({ query, signal }) {
  const sources = status.policies.map((p) => p.source);
  const source = sources.find((one) => one === query.get("source")) ?? sources[0];
  if (source === undefined) {
    return [heading("Policy", "The source and its revisions."), h("div.card", {}, empty("policy", "No policy has loaded", "A policy appears once a proxy, hook or server has used it with this state."))];
  }
  const { draft: original, readOnly, singleFile } = await call("GetDraft", { source }, signal);
  if (!original) throw new Error("the server sent no draft");
  const kept = keptDraft(original);
  const { draft } = kept;
  const again = () => go(href("policy", { source }));

  const publish = async () => {
    const comment = h("input", { maxLength: 300, autofocus: true });
    const { inForce } = await call("GetDraft", { source });
    if (!(await confirm("Publish this draft?", "Publish",
      h("p.muted", {}, "It replaces the files at ", h("code", {}, source), ", and is in force within a second. These are all the changes from the revision in force:"),
      h("label.field", {}, "Comment for the audit log", comment), fileDiffs(inForce, draft.files)))) return;
    const { revision } = await call("PublishDraft", { draft, comment: comment.value });
    toast("allow", `Revision ${short(revision)} is published.`);
    kept.drop();
    await refreshStatus().finally(again);
  };
  const discard = async () => {
    if (!(await confirm("Discard this draft?", "Discard", fileDiffs(original.files, draft.files)))) return;
    kept.drop();
    again();
  };
  const save = async () => {
    const { name, content } = await call("PackDraft", { draft });
    download(name, Uint8Array.from(atob(content), (c) => c.charCodeAt(0)));
  };
  const buttons = {
    discard: action("button.quiet", {}, discard, "Discard"),
    save: action(readOnly ? "button.primary" : "button", {}, save, icon("download"), "Download"),
    publish: action("button.primary", { hidden: readOnly !== "" }, publish, "Publish…"),
  };
  const isStale = draft.base !== original.base;
  const tried = trials(draft, signal);
  const editor = draftEditor(draft, original.files, singleFile, signal, (loads) => {
    tried.outdate();
    buttons.discard.hidden = !kept.save() && !isStale;
    buttons.publish.disabled = buttons.discard.hidden || !loads || isStale;
  });

  const chooser = select("Policy", Object.fromEntries(sources.map((one) => [one, one])), source);
  chooser.onchange = () => go(href("policy", { source: chooser.value }));
  const [summary, history] = [h("div.contents"), h("div.contents")];
  const drawHistory = async () => fill(history, await revisions(source, signal, again));
  await drawHistory();
  onStatus(signal, () => refill(summary, status.policies.find((p) => p.source === source), (p) => {
    drawHistory().catch(() => {}); // the shell tells of an outage
    return p?.rolledBack && notice("ask", h("strong", {}, `Rolled back to ${short(p.revision)}. `), "That revision is in force in place of the source's files, until they next change. A draft starts from it.");
  }));
  return [
    heading("Policy", sources.length > 1 ? chooser : h("code", {}, source), may("admin") && Object.values(buttons)),
    summary,
    isStale && notice("deny", h("strong", {}, "The source has changed or been rolled back since this draft was taken. "), "Download the draft to keep it, and discard it to start from the new files."),
    may("admin") && readOnly && notice("plain", `This policy cannot be published from here, since ${readOnly}. Edit and try a draft, then download it.`),
    h("div.columns.policy", {}, editor, h("div.stack", {}, may("admin") && tried.element, history)),
  ];
}
