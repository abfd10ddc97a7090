import { call } from "../api.js";
import { fileDiffs } from "../parts/diff.js";
import { h, refill } from "../parts/dom.js";
import { short } from "../parts/format.js";
import { icon } from "../parts/icons.js";
import { action, confirm, download, empty, field, heading, notice, select, toast } from "../parts/widgets.js";
import { go, href } from "../router.js";
import { may, onStatus, refreshStatus, repeat, status } from "../status.js";
import { sourceNotice } from "./conflicts.js";
import { draftEditor } from "./draft.js";
import { keptDraft } from "./kept.js";
import { replayCard } from "./replay.js";
import { revisions } from "./revisions.js";
import { suggestionsCard } from "./suggestions.js";
import { tryCard } from "./try.js";

/** @param {import("./kept.js").Kept} kept @param {() => Promise<unknown>} published */
function draftButtons(kept, published) {
  const comment = h("input", { maxLength: 300, autofocus: true }); // it outlasts a refusal
  const publish = async () => {
    const draft = kept.draft();
    const { inForce } = await call("GetDraft", { source: draft.source });
    if (!(await confirm("Publish this draft?", "Publish",
      h("p.muted", {}, "It replaces the files at ", h("code", {}, draft.source), ", and is in force within a second. These are all the changes from the revision in force:"),
      field("Comment, for the revision and the audit log", comment), fileDiffs(inForce, draft.files)))) return;
    toast("allow", `Revision ${short(await kept.publish(draft, comment.value))} is published.`);
    comment.value = "";
    await published();
  };
  const discard = async () => {
    if (await confirm("Discard this draft?", "Discard", fileDiffs(kept.origin.files, kept.files))) kept.discard();
  };
  const save = async () => {
    const { name, content } = await call("PackDraft", { draft: kept.draft() });
    download(name, Uint8Array.from(atob(content), (c) => c.charCodeAt(0)));
  };
  return {
    discard: action("button.quiet", {}, discard, "Discard"),
    save: action(kept.readOnly ? "button.primary" : "button", {}, save, icon("download"), "Download"),
    publish: action("button.primary", {}, publish, "Publish…"),
  };
}

/** @type {import("../router.js").Page} */
export async function policy({ query, signal, memo }) {
  const sources = status.policies.map((p) => p.source);
  const source = sources.find((one) => one === (query.get("source") ?? memo.source)) ?? sources[0];
  if (source === undefined) {
    return [heading("Policy", "The source and its revisions."), h("div.card", {}, empty("policy", "No policy has loaded", "A policy appears once a proxy, hook or server has used it with this state."))];
  }
  memo.source = source;
  const kept = await keptDraft(source, signal);
  const refresh = () => Promise.all([kept.follow(), history.refresh()]);
  const acted = () => Promise.all([refresh(), refreshStatus()]);
  const history = revisions(source, signal, acted);
  const [buttons, notices] = [draftButtons(kept, acted), h("div.contents")];
  let loads = false;
  const draw = () => {
    const collisions = kept.collisions().length;
    const { rolledBack, revision = "" } = status.policies.find((p) => p.source === source) ?? {};
    buttons.discard.hidden = !kept.isChanged();
    buttons.publish.hidden = kept.readOnly !== "";
    buttons.publish.disabled = !kept.isChanged() || !loads || collisions > 0;
    refill(notices, [rolledBack && revision, collisions, Boolean(kept.mergedFrom), kept.readOnly, kept.isStored], () => [
      rolledBack && notice("ask", h("strong", {}, `Rolled back to ${short(revision)}. `), "That revision is in force in place of the source's files, until they next change. A draft starts from it."),
      sourceNotice(kept, collisions),
      !kept.isStored && notice("deny", h("strong", {}, "The browser has no room for this draft. "), "It is lost when you leave the page: download it."),
      may("admin") && kept.readOnly && notice("plain", `This policy cannot be published from here, since ${kept.readOnly}. Edit and try a draft, then download it.`),
    ]);
  };
  const editor = draftEditor(kept, memo, signal, (checked) => {
    loads = checked;
    draw();
  });
  kept.onChange(draw);
  onStatus(signal, draw);

  const chooser = select("Policy", Object.fromEntries(sources.map((one) => [one, one])), source);
  chooser.onchange = () => go(href("policy", { source: chooser.value }));
  const [trial] = await Promise.all([may("admin") && tryCard(kept, query.get("call") ?? "", memo, signal), history.refresh()]);
  repeat(signal, 1500, refresh);
  return [
    heading("Policy", sources.length > 1 ? chooser : h("code", {}, source), may("admin") && Object.values(buttons)),
    notices,
    h("div.columns.policy", {}, editor.element, h("div.stack", {}, trial, may("admin") && [replayCard(kept, signal), suggestionsCard(kept, editor.show, signal)], history.element)),
  ];
}
