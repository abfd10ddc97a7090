import { fill, h, refill, relist } from "../parts/dom.js";
import { counted, moment } from "../parts/format.js";
import { recordHead, recordRow } from "../parts/records.js";
import { stopButton } from "../parts/stops.js";
import { action, empty, failure, heading } from "../parts/widgets.js";
import { href, rename } from "../router.js";
import { repeat } from "../status.js";
import { filterControls, requestFor } from "./filters.js";
import { pageSize, results } from "./results.js";
import { sessionCards } from "./session.js";

/** Once the page is scrolled by this many pixels, new records would move the rows that are being read. */
const maxLiveScroll = 120;
/** How many milliseconds a page waits for the rows that it had when it was left. */
const maxWait = 15_000;

/** @param {string} id @param {boolean} isFiltered */
function nothing(id, isFiltered) {
  if (id) return empty("decisions", "No record has this ID", "It may be older than the log's retention, or in another state. A refusal is not recorded if the policy could not be consulted, or its audit is off.");
  return isFiltered
    ? empty("decisions", "No record fits", h("a", { href: href("decisions") }, "Clear the filters"))
    : empty("decisions", "No decisions yet", "Each call that an agent makes is recorded here as it happens.");
}

/** @type {import("../router.js").Page} */
export async function decisions({ query, signal, memo }) {
  const filter = Object.fromEntries(query);
  const [list, none, progress, buttons, ofSession] = [h("div.rows"), h("div.contents"), h("span.muted"), h("div.controls"), h("div.columns.even")];
  const footer = h("footer.spread", {}, progress, buttons);
  let life = new AbortController();
  signal.addEventListener("abort", () => life.abort());
  /** @type {ReturnType<typeof results> | undefined} */
  let found;
  /** The page is shown once it has as many rows as when it was left, or else the server's first answer. */
  const rowsToShow = memo.length ?? 0;
  let onRows = () => {};

  const draw = () => {
    if (!found || life.signal.aborted) return;
    const { records, next, reached, upTo, id, isSearching } = found;
    if (!isSearching || records.length > memo.length) Object.assign(memo, { upTo, length: records.length });
    if (next !== undefined && records.length >= rowsToShow) onRows();
    relist(list, records, recordRow);
    refill(none, records.length === 0 && next === "" && [id, Object.keys(filter).length], (isEmpty) => isEmpty && nothing(id, Object.keys(filter).length > 0));
    footer.hidden = records.length === 0 && next === "";
    const extent = next === "" ? "" : isSearching ? `. Searching${reached ? `, back to ${moment(reached)}` : ""}…` : `, back to ${moment(reached)}`;
    fill(progress, counted(records.length, "record"), id && " with this ID, whatever the other filters", extent);
    refill(buttons, [next === "", isSearching], () => next !== "" && (isSearching ? h("button", { onclick: halt }, "Stop searching") : action("button", {}, older, "Search further back")));
  };
  const halt = () => found && (found.isSearching = false);
  const older = async () => {
    setLive(false);
    await found?.extend(found.records.length + pageSize);
  };
  /** @param {number} wanted @param {number} [upTo] */
  const search = async (wanted, upTo) => {
    life.abort();
    const own = (life = new AbortController()).signal;
    try {
      const current = (found = results(requestFor(filter), own, draw, upTo));
      Object.assign(memo, { upTo, length: upTo ? rowsToShow : 0 });
      fill(ofSession);
      await current.extend(filter.session ? 1 : wanted);
      const [newest] = current.records;
      if (!filter.session || !newest) return;
      const cards = await sessionCards({ session: filter.session, caller: filter.caller ?? newest.caller, time: newest.time }, "", own);
      fill(ofSession, cards.budgets, cards.memory);
      await current.extend(wanted);
    } catch (error) {
      if (own.aborted) return;
      if (!found?.next) list.replaceChildren();
      found = undefined;
      footer.hidden = true;
      refill(none, Math.random(), () => [failure(error), h("footer.controls", {}, h("button", { onclick: () => search(pageSize) }, "Try again"))]);
    }
  };

  const toggle = h("button.live", { onclick: () => setLive(Boolean(memo.isPaused)) });
  const setLive = (/** @type {boolean} */ isLive) => {
    memo.isPaused = !isLive;
    toggle.ariaPressed = String(isLive);
    fill(toggle, isLive ? "Live" : "Paused");
  };
  setLive(!memo.isPaused);
  // Rows stand still under a pointer that has just moved, so that a click opens the one that was meant.
  let stillUntil = 0;
  const log = h("section.card.log", { onpointermove: () => (stillUntil = Date.now() + 2000) }, recordHead(), list, none, footer);
  const controls = filterControls(filter, signal, () => {
    rename(href("decisions", filter));
    search(pageSize);
  });

  await new Promise((resolve) => {
    onRows = () => resolve(undefined);
    setTimeout(onRows, maxWait);
    search(Math.max(pageSize, rowsToShow), memo.upTo).then(onRows);
  });
  repeat(signal, 1500, async () => {
    const isStill = memo.isPaused || scrollY > maxLiveScroll || Date.now() < stillUntil;
    if (!isStill && found && !found.isSearching) await found.refresh().catch((error) => error.name === "AbortError" || Promise.reject(error));
  });
  return [heading("Decisions", "The audit log, newest first.", toggle, (filter.caller || filter.session) && stopButton(filter)), controls, ofSession, log];
}
