// What a draft would do to the recorded calls, beside what the revision in force does.
/** @import {Replayed} from "interlock/admin" */
/** @import {Kept} from "./kept.js" */
import { call } from "../api.js";
import { h } from "../parts/dom.js";
import { counted, number, short } from "../parts/format.js";
import { action, card, effect, notice } from "../parts/widgets.js";
import { refreshStatus, status } from "../status.js";
import { callLink, period, trial } from "./trials.js";

/** @typedef {Replayed["changes"][number] & {isOpen?: boolean}} Change */
/** @typedef {Omit<Replayed, "changes"> & {since?: string, changes: Change[]}} Replay */

const firstCalls = 3;

/** @param {Kept} kept @param {AbortSignal} signal */
export function replayCard(kept, signal) {
  const hours = period("Calls to replay", "24");

  /** @param {Replay} replay @param {Change} change */
  const showMore = async ({ since, until }, change) => {
    if (change.isOpen || change.examples.length <= firstCalls) {
      const only = { ...change, isOpen: undefined, examples: [] };
      const [more] = (await call("ReplayDraft", { draft: kept.draft(), since, until, only, skip: String(change.examples.length) }, signal)).changes;
      if (more?.count !== change.count) throw new Error("the log has lost some of these calls since: replay it again");
      change.examples.push(...more.examples);
    }
    change.isOpen = true;
    result.keep();
  };
  /** @param {Replay} replay @param {Change} change @param {boolean} isCurrent */
  const group = (replay, change, isCurrent) => {
    const { tool, before, after, count, examples, isOpen } = change;
    const shown = isOpen ? examples : examples.slice(0, firstCalls);
    const rest = Number(count) - shown.length;
    return before && after && h("div.shift", {},
      h("div.spread", {}, h("code.strong.clip", {}, tool || "other tools"), h("strong", {}, `${number(count)} ×`)),
      h("div.ruling", {}, effect(before), "→", effect(after), h("code", {}, after.rule)),
      h("p.muted", {}, examples[0]?.reason),
      h("div.calls", {}, shown.map(callLink)),
      rest > 0 && (isCurrent || shown.length < examples.length) && action("button.link", {}, () => showMore(replay, change), `Show more (${number(rest)} left)`));
  };
  /** @param {Replay} replay @param {boolean} isCurrent */
  const report = (replay, isCurrent) => [
    notice(!isCurrent ? "plain" : Number(replay.changed) > 0 ? "ask" : "allow",
      h("strong", {}, `${number(replay.changed)} of ${counted(replay.total, "call")} would change`), ` from revision ${short(replay.inForce)}.`,
      Object.entries(replay.unjudged).map(([cause, count]) => h("p", {}, `${number(count)} could not be judged: ${cause}.`))),
    replay.changes.map((change) => group(replay, change, isCurrent)),
  ];
  const basis = () => ({ "The revision in force": status.policies.find((p) => p.source === kept.draft().source)?.revision ?? "", "The period": hours.element.value });
  const result = trial("replay", kept, signal, report, basis);
  hours.element.onchange = result.redraw;
  const run = async () => {
    await refreshStatus(); // a revision that has just been published is the one to compare with
    const since = hours.since();
    await result.run(async () => ({ ...(await call("ReplayDraft", { draft: kept.draft(), since }, signal)), since }));
  };
  return card("Replay history", [hours.element, action("button", {}, run, "Replay")],
    h("div.body.stack", {}, h("p.muted", {}, "Which recorded calls the draft decides otherwise than the revision in force."), result.element));
}
