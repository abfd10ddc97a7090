/** @import {Overview} from "interlock/admin" */
import { h, sized } from "./dom.js";
import { counted, number, seconds } from "./format.js";

const effects = /** @type {const} */ ([["allow", "Allowed"], ["ask", "Asked"], ["deny", "Denied"]]);

export const legend = () => effects.map(([effect, name]) => h(`span.key.${effect}`, {}, name));

/** A round number at or above another, whose quarters are whole. @param {number} most */
function ceiling(most) {
  const unit = 10 ** Math.max(0, Math.floor(Math.log10(most / 4)));
  return 4 * unit * ([1, 2, 3, 4, 5, 6, 8].find((step) => 4 * unit * step >= most) ?? 10);
}

/** Stacked bars of the calls in each step, by their first decision. @param {Overview} overview */
export function chart({ start, step, steps }) {
  const totals = steps.map((counts) => Number(counts.total));
  const top = ceiling(Math.max(1, ...totals));
  const format = new Intl.DateTimeFormat(undefined, seconds(step) < 86_400 ? { hour: "2-digit", minute: "2-digit", hourCycle: "h23" } : { month: "short", day: "numeric", timeZone: "UTC" });
  const label = (/** @type {number} */ i) => format.format(Date.parse(start ?? "") + i * seconds(step) * 1000);
  const every = Math.ceil(steps.length / 5);
  return h("div.chart", { role: "img", ariaLabel: `${counted(totals.reduce((sum, n) => sum + n, 0), "call")} over time, by effect` },
    h("div.scale", {}, [4, 3, 2, 1, 0].map((quarter) => h("span", {}, number((top * quarter) / 4)))),
    h("div.bars", {}, steps.map((counts, i) => h(i < steps.length / 2 ? "div.step" : "div.step.late", {},
      effects.map(([effect]) => Number(counts[effect]) > 0 && sized(h(`i.${effect}`), Number(counts[effect]) / top)),
      (steps.length - 1 - i) % every === 0 && h("time", {}, label(i)),
      h("div.tip", {}, h("strong", {}, label(i)), effects.map(([effect, name]) => h(`span.key.${effect}`, {}, name, h("b", {}, number(counts[effect])))))))));
}
