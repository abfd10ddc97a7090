/** @import {Explanation} from "interlock/admin" */
import { callArguments } from "./arguments.js";
import { h } from "./dom.js";
import { indent } from "./json.js";
import { badge, folded, notice } from "./widgets.js";

/** The rules that fired, and what they saw. @param {Explanation} x */
export const explanation = (x) => [
  x.caveats.map((caveat) => notice("plain", caveat)),
  x.fired.length > 0 && h("ul.fired", {}, x.fired.map((f) => h("li", {}, badge(f.set), h("div", {},
    h("code.strong", {}, f.rule),
    f.reason && h("p", {}, f.reason),
    h("p.muted", {}, f.setting && ["Setting ", h("code", {}, f.setting), f.setAt ? [" at ", h("code", {}, f.setAt)] : " (not set)", " · "].flat(), f.place && h("code", {}, f.place)))))),
  x.rewritten && h("div", {}, h("h3", {}, "Forwarded as"), callArguments(x.rewritten)),
  x.inputJson && folded("What the rules saw as input", indent(x.inputJson)),
];
