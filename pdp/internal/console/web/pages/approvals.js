// The queue. What is shown changes only by the person's own act, or when no call that they could approve was shown,
// so that an answer never lands on another call than the one that was read.
/** @import {Asked} from "interlock/admin" */
import { call, isRefusal } from "../api.js";
import { fill, h, refill, relist } from "../parts/dom.js";
import { callName, number, timeLeft } from "../parts/format.js";
import { empty, failure, heading } from "../parts/widgets.js";
import { href, rename } from "../router.js";
import { may, poll, refreshStatus, status } from "../status.js";
import { approvalView, secondsLeft } from "./approval.js";

/** @param {string} id @param {AbortSignal} signal @returns {Promise<Asked | undefined>} */
async function load(id, signal) {
  const [found] = await call("ListApprovals", { id }, signal).catch((error) => (isRefusal(error, "NotFound") ? [] : Promise.reject(error)));
  return found?.approval && found.standing ? { approval: found.approval, standing: found.standing } : undefined;
}

/** @param {Asked | undefined} asked */
const needsMe = (asked) => asked?.approval.state === "pending" && asked.standing.whyNoApproval === "";

/** Scrolls a list that has its own bar, and not the page. @param {HTMLElement} list @param {Element | undefined} row */
function reveal(list, row) {
  const [outer, inner] = [list.getBoundingClientRect(), row?.getBoundingClientRect()];
  if (inner) list.scrollTop += Math.max(0, inner.bottom - Math.min(outer.bottom, innerHeight)) - Math.max(0, outer.top - inner.top);
}

/** @type {import("../router.js").Page} */
export async function approvals({ id, signal, memo }) {
  const [list, more, detail] = [h("div.rows"), h("div.contents"), h("div.detail")];
  const queue = h("aside.card.queue", { ariaLabel: "Queue" }, list, more);
  /** @type {Map<string, Asked & {left: HTMLElement}>} */
  const waiting = new Map();
  /** @type {ReturnType<typeof approvalView> | undefined} */
  let view;
  let chosen = "";
  /** The person has answered the call that is shown, or cannot, and the next may take its place. */
  let idle = false;
  /** The chosen call could not be loaded. */
  let hasFailed = false;
  /** The call that a link has opened. It stays after its answer. */
  const linked = id === memo.chosen ? "" : id;

  const note = (/** @type {Asked} */ { approval, standing }) => waiting.set(approval.id, { approval: { ...approval, argsJson: approval.argsJson.slice(0, 200) }, standing, left: waiting.get(approval.id)?.left ?? h("span.left") });
  const loadNoting = async (/** @type {string} */ key) => {
    const asked = await load(key, signal);
    if (asked) note(asked);
    return asked;
  };
  const row = (/** @type {{key: string, isForOthers: boolean}} */ { key, isForOthers }) => {
    const { approval: a, left } = waiting.get(key) ?? {};
    const onclick = (/** @type {Event} */ event) => {
      event.preventDefault();
      choose(key);
    };
    return h("a.waiting", { href: href(`approvals/${key}`), onclick }, a && [
      h("div.spread", {}, h("code.strong.clip", {}, callName(a.kind, a)), left),
      h("code.muted.clip", {}, a.argsJson), h("span.muted.clip", {}, `${a.caller || "anonymous"} · ${a.rules.join(", ")}`),
      isForOthers && h("span.others", {}, "Waits for someone else")]);
  };
  const ids = () => status.pendingApprovalIds.filter((key) => waiting.has(key));
  const tick = () => {
    for (const { approval, left } of waiting.values()) fill(left, timeLeft(secondsLeft(approval)));
    view?.tick();
  };
  const drawQueue = () => {
    relist(list, ids().map((key) => ({ key, isForOthers: may("approver") && Boolean(waiting.get(key)?.standing.whyNoApproval) })), row);
    ids().forEach((key, i) => list.children[i]?.setAttribute("aria-current", String(key === chosen)));
    refill(more, status.pendingApprovals - status.pendingApprovalIds.length, (n) => n > 0 && h("p.muted.body", {}, `${number(n)} more wait behind these.`));
    queue.hidden = ids().length === 0;
    tick();
  };
  const choose = async (/** @type {string} */ key) => {
    [chosen, view, idle] = [key, undefined, false];
    if (key !== linked) memo.chosen = key;
    if (!signal.aborted) rename(href(key ? `approvals/${key}` : "approvals"));
    detail.inert = true;
    const asked = key ? await loadNoting(key).catch((/** @type {Error} */ error) => error) : undefined;
    if (chosen !== key || signal.aborted) return;
    detail.inert = false;
    hasFailed = asked instanceof Error;
    if (asked instanceof Error) return fill(detail, h("div.card", {}, failure(asked)));
    view = asked && approvalView(asked, () => answered(key));
    fill(detail, view?.element ?? h("div.card", {}, key
      ? empty("warning", "There is no such approval", "An approval is kept for a day after it ends.")
      : empty("approvals", "Nothing waits for approval", "When a rule asks for a person, the call waits here.")));
    drawQueue();
    if (detail.isConnected) scrollTo(0, 0); // a call is read from its start
    reveal(queue, list.children[ids().indexOf(key)]);
  };
  /** The first call after one, or else from the oldest on, that this person can approve. IDs sort by time. @param {string} after */
  const nextFor = async (after) => {
    const pending = status.pendingApprovalIds;
    for (const key of [...pending.filter((key) => key > after), ...pending.filter((key) => key < after)]) {
      if ((!waiting.has(key) || needsMe(waiting.get(key))) && needsMe(await loadNoting(key))) return key;
    }
    return undefined;
  };
  const answered = async (/** @type {string} */ done) => {
    await Promise.all([refreshStatus(), loadNoting(done)]);
    const next = done === linked ? undefined : await nextFor(done);
    if (chosen !== done) return; // the person has moved on meanwhile
    if (next) await choose(next);
    else idle = done !== linked;
    drawQueue();
  };
  const sync = async () => {
    const pending = status.pendingApprovalIds;
    for (const key of waiting.keys()) if (!pending.includes(key)) waiting.delete(key);
    for (const key of pending.filter((key) => !waiting.has(key)).slice(0, 20)) await loadNoting(key);
    const [shown, shownKey] = [view, chosen];
    const next = hasFailed ? chosen : (!chosen || idle) && (await nextFor(chosen));
    if (next && chosen === shownKey && !detail.querySelector("input:focus")) {
      await choose(next);
    } else if (!chosen && pending[0]) {
      await choose(pending[0]);
      idle = chosen === pending[0];
    } else if (shown?.mayChange() && !(shown.isLarge() && pending.includes(shownKey))) {
      const latest = await loadNoting(shownKey);
      if (latest) shown.update(latest);
    }
    drawQueue();
  };

  addEventListener("keydown", (event) => {
    const isInForm = event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement || document.querySelector("dialog");
    if (event.ctrlKey || event.metaKey || event.altKey || isInForm) return;
    const next = { j: ids().find((key) => key > chosen), k: ids().filter((key) => key < chosen).at(-1) }[event.key];
    if (next) choose(next);
    if ((event.key === "a" || event.key === "d") && !event.repeat) {
      event.preventDefault();
      view?.prepare(event.key === "a");
    } else if (event.key.length === 1 && (event.key !== " " || !(event.target instanceof HTMLButtonElement))) {
      view?.pause(); // an A among other letters is text, not a shortcut
    }
  }, { signal });
  document.addEventListener("visibilitychange", () => view?.pause(), { signal });
  const ticker = setInterval(tick, 250);
  signal.addEventListener("abort", () => clearInterval(ticker));
  await Promise.all([choose(id), refreshStatus()]);
  await poll(signal, 1000, sync);
  const keys = may("approver") && h("span.muted.keys", {}, h("kbd", {}, "J"), h("kbd", {}, "K"), " move ", h("kbd", {}, "A"), " approve ", h("kbd", {}, "D"), " deny ", h("kbd", {}, "Enter"), " confirm");
  return [heading("Approvals", "Calls that wait for a person.", keys), h("div.approvals", {}, queue, detail)];
}
