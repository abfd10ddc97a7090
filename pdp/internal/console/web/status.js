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

/**
 * Runs work now, and then again and again while the page is in view. Only a first failure
 * is thrown: the shell tells of an outage.
 * @param {AbortSignal} signal @param {number} milliseconds @param {() => Promise<void>} work
 */
export async function poll(signal, milliseconds, work) {
  await work();
  const again = async () => {
    if (signal.aborted) return;
    if (!document.hidden) await work().catch(() => {});
    setTimeout(again, milliseconds);
  };
  setTimeout(again, milliseconds);
}
