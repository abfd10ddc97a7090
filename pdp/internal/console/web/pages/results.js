// The records that fit a search. The server reads a bounded part of the log for each page, so a rare record takes several.
/** @import {AuditRecord, Methods} from "interlock/admin" */
import { call } from "../api.js";
import { now } from "../status.js";

export const pageSize = 50;
const maxPageSize = 200;

/**
 * @param {Methods["SearchAudit"]["request"]} request @param {AbortSignal} signal @param {() => void} changed
 * @param {number} [pin] a time from which on records are left out, until the next refresh
 */
export function results(request, signal, changed, pin) {
  const found = {
    /** Newest first. @type {AuditRecord[]} */
    records: [],
    /** Undefined before the first page, and empty after the last. @type {string | undefined} */
    next: undefined,
    /** The log has been looked at from `reached` to `upTo`. @type {string | null} */
    reached: null,
    upTo: pin ?? now(),
    /** The ID that is looked for, if any. */
    id: "",
    isSearching: false,

    /** Reads on until there are so many records, or no more. @param {number} wanted */
    async extend(wanted) {
      found.isSearching = true;
      changed();
      try {
        while (found.isSearching && found.next !== "" && found.records.length < wanted) {
          const until = pin && !(Date.parse(request.until ?? "") < pin) ? new Date(pin).toISOString() : request.until;
          const size = Math.min(maxPageSize, wanted - found.records.length);
          take(await call("SearchAudit", { ...request, until, pageSize: size, pageToken: found.next }, signal), found.records);
        }
      } finally {
        found.isSearching = false;
        changed();
      }
    },

    /** Adds what is new. It starts again from the newest if that fills a page, or does not reach back to the rest. */
    async refresh() {
      const began = now();
      const page = await call("SearchAudit", { ...request, pageSize }, signal);
      if (found.isSearching) return;
      const [old, fresh] = [found.records, page.records].map((records) => new Set(records.map((r) => r.sequence)));
      const isFull = page.records.length === pageSize && page.records.some((r) => !old?.has(r.sequence));
      const leavesGap = Date.parse(page.reached ?? "") > found.upTo;
      found.upTo = began;
      if (page.nextPageToken === "" || isFull || leavesGap) {
        pin = undefined;
        take(page, []);
        await found.extend(pageSize);
      } else {
        setRecords([...page.records, ...found.records.filter((r) => !fresh?.has(r.sequence))]);
      }
    },
  };
  /** @param {AuditRecord[]} records */
  const setRecords = (records) => {
    found.records = records;
    if (records[0]) found.upTo = Math.max(found.upTo, Date.parse(records[0].time ?? "") + 1);
    changed();
  };
  /** @param {Methods["SearchAudit"]["response"]} page @param {AuditRecord[]} before */
  const take = (page, before) => {
    Object.assign(found, { next: page.nextPageToken, reached: page.reached, id: page.id });
    setRecords([...before, ...page.records]);
  };
  return found;
}
