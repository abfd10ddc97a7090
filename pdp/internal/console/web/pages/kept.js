// A draft, the files that it was taken from, and what keeps it in step with its source.
/** @import {Draft, PolicyFile} from "interlock/admin" */
/** @import {Choice} from "../parts/merge.js" */
import { call } from "../api.js";
import { merge } from "../parts/merge.js";
import { may, status } from "../status.js";
import { read, write } from "../storage.js";

/** @typedef {PolicyFile & {was?: string}} DraftFile with its name in the source, if it has been renamed */

/** @param {PolicyFile[]} files */
const plain = (files) => files.map(({ name, text }) => ({ name, text }));

/** The same for the same files, in any order. @param {PolicyFile[]} files */
export const contentOf = (files) => JSON.stringify(plain(files).sort((a, b) => (a.name < b.name ? -1 : 1)));

/**
 * A draft is kept in the browser under its operator's name, and so outlasts a logout. Its tabs share it.
 * @param {string} source @param {AbortSignal} signal
 */
export async function keptDraft(source, signal) {
  const key = `draft ${JSON.stringify([status.operator, source])}`;
  const first = await call("GetDraft", { source }, signal);
  if (!first.draft) throw new Error("the server sent no draft");
  /** What the source held at the last look. */
  let latest = first.draft;
  let turn = 0;
  let isPublishing = false;
  const events = new EventTarget();

  const kept = {
    readOnly: first.readOnly,
    singleFile: first.singleFile,
    /** What the draft was taken from. */
    origin: latest,
    /** @type {DraftFile[]} */
    files: plain(latest.files),
    /** What the source held before its changes were merged in, until the person has seen them. @type {PolicyFile[] | undefined} */
    mergedFrom: undefined,
    isStored: true,

    /** @returns {Draft} */
    draft: () => ({ source, base: kept.origin.base, files: plain(kept.files) }),
    isChanged: () => contentOf(kept.files) !== contentOf(kept.origin.files),
    /** Where the source's changes collide with the draft's. */
    collisions: () => (latest.base === kept.origin.base ? [] : merge(kept.origin.files, kept.files, latest.files).collisions),
    /** Calls back after each change. @param {() => void} changed */
    onChange: (changed) => events.addEventListener("change", changed),

    /** Must follow each edit of the files. */
    save() {
      kept.isStored = write(localStorage, key, kept.isChanged() ? { origin: kept.origin, files: kept.files } : undefined);
      events.dispatchEvent(new Event("change"));
    },
    discard() {
      [kept.origin, kept.mergedFrom] = [latest, undefined];
      setFiles(plain(latest.files));
      kept.save();
    },
    /** Takes the source's changes in. @param {Choice[]} [choices] */
    catchUp(choices) {
      const hadChanges = kept.isChanged();
      setFiles(merge(kept.origin.files, kept.files, latest.files, choices).files);
      if (hadChanges && contentOf(kept.origin.files) !== contentOf(latest.files)) kept.mergedFrom ??= kept.origin.files;
      kept.origin = latest;
      if (hadChanges) kept.save();
      else events.dispatchEvent(new Event("change"));
    },
    /** Looks at the source, and merges its changes unless they collide. */
    async follow() {
      const own = ++turn;
      const { draft, readOnly } = await call("GetDraft", { source, knownBase: latest.base }, signal);
      if (own !== turn || isPublishing || !draft || draft.base === latest.base && readOnly === kept.readOnly) return;
      kept.readOnly = readOnly;
      if (draft.base !== latest.base) latest = draft;
      reconcile();
    },
    /** What is typed meanwhile stays, as a draft of the new revision. @param {Draft} draft @param {string} comment */
    async publish(draft, comment) {
      isPublishing = true;
      try {
        const { revision } = await call("PublishDraft", { draft, comment });
        latest = { ...draft, base: "" };
        if (kept.isStored) restore(); // another page may have typed on, or taken the revision in already
        if (kept.origin.base === draft.base) kept.origin = latest;
        latest = kept.origin;
        kept.mergedFrom = undefined;
        for (const file of kept.files) delete file.was;
        kept.save();
        return revision;
      } finally {
        isPublishing = false;
        await kept.follow().catch(() => {}); // the next look tells of a failure
      }
    },
  };

  /** Keeps the objects, by which the editor knows its files. @param {DraftFile[]} files */
  const setFiles = (files) => {
    kept.files = files.map((file) => Object.assign(kept.files.find(({ name }) => name === file.name) ?? {}, { was: undefined }, file));
  };
  const reconcile = () => {
    if (latest.base !== kept.origin.base && kept.collisions().length === 0) kept.catchUp();
    else events.dispatchEvent(new Event("change"));
  };
  const restore = () => {
    const stored = may("admin") && read(localStorage, key);
    kept.origin = stored?.origin ?? latest;
    setFiles(stored?.files ?? plain(latest.files));
  };
  addEventListener("storage", (event) => {
    if (!event.key?.endsWith(key)) return;
    restore();
    latest = kept.origin; // the other tab may have seen a newer source, so the next look starts from its one
    reconcile();
  }, { signal });
  restore();
  reconcile();
  return kept;
}

/** @typedef {Awaited<ReturnType<typeof keptDraft>>} Kept */
