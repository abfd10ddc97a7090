// What every page needs to know, kept fresh.
/** @import {Status} from "interlock/admin" */
import { call } from "./api.js";

const changes = new EventTarget();
/** @type {Status} */
export let status;
let clockOffset = 0;
let asked = 0;
let answered = 0;

export async function refreshStatus() {
  const turn = ++asked;
  const latest = await call("GetStatus", {}, AbortSignal.timeout(15_000));
  if (turn < answered) return;
  [status, answered] = [latest, turn];
  clockOffset = Date.parse(status.time ?? "") - Date.now();
  changes.dispatchEvent(new Event("change"));
}

/** Calls back now, and after each refresh. @param {AbortSignal | undefined} signal @param {() => void} changed */
export function onStatus(signal, changed) {
  changes.addEventListener("change", changed, { signal });
  changed();
}

/** The server's time. */
export const now = () => Date.now() + clockOffset;

const roles = ["viewer", "approver", "admin"];

/** Only for what to offer: the server checks each call. @param {"approver" | "admin"} role */
export const may = (role) => roles.indexOf(status.role) >= roles.indexOf(role);

/** Why each part of the page that is out of date is so, and when it last was not. @type {Map<unknown, {cause: unknown, since: number}>} */
export const lapses = new Map();

/** A request that takes longer than this many milliseconds counts as a lapse. */
const patience = 10_000;

/**
 * Returns what runs some work, and has the shell tell of it from when that fails until it succeeds.
 * @param {AbortSignal | undefined} signal @param {() => Promise<unknown>} work
 */
export function watched(signal, work) {
  let since = now();
  const report = (/** @type {unknown} */ cause) => {
    if (cause && !signal?.aborted) lapses.set(work, { cause, since });
    else lapses.delete(work);
    changes.dispatchEvent(new Event("lapse"));
  };
  signal?.addEventListener("abort", () => report(undefined));
  return async () => {
    const timer = setTimeout(() => report("the server is slow to answer"), patience);
    const failure = await work().then(() => undefined, (/** @type {unknown} */ error) => error);
    clearTimeout(timer);
    if (!failure) since = now();
    report(failure);
    return failure;
  };
}

/** @param {() => void} changed */
export const onLapse = (changed) => changes.addEventListener("lapse", changed);

/**
 * Runs work now, and then again and again while the page is in view. Only a first failure is thrown.
 * @param {AbortSignal} signal @param {number} milliseconds @param {() => Promise<unknown>} work
 */
export async function poll(signal, milliseconds, work) {
  await work();
  repeat(signal, milliseconds, work);
}

/** Is poll for work that has just been done. @param {AbortSignal} signal @param {number} milliseconds @param {() => Promise<unknown>} work */
export function repeat(signal, milliseconds, work) {
  const run = watched(signal, work);
  const again = async () => {
    if (signal.aborted) return;
    if (!document.hidden) await run();
    setTimeout(again, milliseconds);
  };
  setTimeout(again, milliseconds);
}
