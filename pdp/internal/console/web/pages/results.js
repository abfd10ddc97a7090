// The records that fit a search. The server reads a bounded part of the log for each page, so a rare record takes several.
/** @import {AuditRecord, Methods} from "interlock/admin" */
import { call } from "../api.js";
import { now } from "../status.js";

export const pageSize = 50;

/** @param {Methods["SearchAudit"]["request"]} request @param {AbortSignal} signal @param {() => void} changed */
export function results(request, signal, changed) {
  /** All the records from `reached` up to this time have been looked at. */
  let lookedAt = 0;
  /** @type {string | undefined} */
  let until;
  const found = {
    /** Newest first. @type {AuditRecord[]} */
    records: [],
    /** Undefined before the first page, and empty after the last. @type {string | undefined} */
    next: undefined,
    /** @type {string | null} */
    reached: null,
    /** The ID that is looked for, if any. */
    id: "",
    isSearching: false,

    /** Reads on until there are so many records, or no more. @param {number} wanted */
    async extend(wanted) {
      found.isSearching = true;
      try {
        while (found.isSearching && found.next !== "" && found.records.length < wanted) {
          lookedAt ||= until ? Date.parse(until) : now();
          const size = Math.min(200, wanted - found.records.length);
          take(await call("SearchAudit", { ...request, until: until ?? request.until, pageSize: size, pageToken: found.next }, signal), found.records);
        }
      } finally {
        found.isSearching = false;
        changed();
      }
    },

    /** Leaves out what is newer than a record, until the next refresh. @param {string} time */
    startAt(time) {
      until = justAfter(time);
    },

    /** Adds what is new. It starts again from the newest if that fills a page, or does not reach back to the rest. */
    async refresh() {
      const began = now();
      const page = await call("SearchAudit", { ...request, pageSize }, signal);
      const isKnown = new Set(found.records.map((r) => r.sequence));
      if (page.nextPageToken === "" || page.records.length === pageSize && page.records.some((r) => !isKnown.has(r.sequence)) || Date.parse(page.reached ?? "") > lookedAt) {
        until = undefined;
        take(page, []);
      } else {
        const isNew = new Set(page.records.map((r) => r.sequence));
        found.records = [...page.records, ...found.records.filter((r) => !isNew.has(r.sequence))];
        changed();
      }
      lookedAt = began;
    },
  };
  /** @param {Methods["SearchAudit"]["response"]} page @param {AuditRecord[]} before */
  const take = (page, before) => {
    Object.assign(found, { records: [...before, ...page.records], next: page.nextPageToken, reached: page.reached, id: page.id });
    changed();
  };
  return found;
}

/** The time a nanosecond later. @param {string} time */
function justAfter(time) {
  const nanoseconds = Number((/\.(\d+)/.exec(time)?.[1] ?? "").padEnd(9, "0")) + 1;
  return nanoseconds < 1e9 ? `${time.slice(0, 19)}.${String(nanoseconds).padStart(9, "0")}Z` : new Date(Date.parse(time) + 1).toISOString();
}
