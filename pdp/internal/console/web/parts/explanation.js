/** @import {Explanation} from "interlock/admin" */
import { callArguments } from "./arguments.js";
import { h } from "./dom.js";
import { indent } from "./json.js";
import { badge, folded, notice } from "./widgets.js";

/** What a rule goes by, and where it is. @param {Explanation["fired"][number]} f */
function origin({ setting, setAt, place, byOperator }) {
  if (byOperator) return ["An operator's switch or stop, and no setting"];
  const parts = [
    setting && ["Setting ", h("code", {}, setting), ...(setAt ? [" at ", h("code", {}, setAt)] : [", which is not set, so its default holds"])],
    place && ["Rule at ", h("code", {}, place)],
  ].filter((part) => part !== "");
  return parts.length > 0 ? parts.flatMap((part, i) => (i > 0 ? [" · ", ...part] : part)) : ["Built in, with no setting"];
}

/** The rules that fired, and what they saw. @param {Explanation} x */
export const explanation = (x) => [
  x.fired.length > 0 && h("ul.fired", {}, x.fired.map((f) => h("li", {}, badge(f.set), h("div", {},
    h("code.strong", {}, f.rule), f.reason && h("p", {}, f.reason), h("p.muted", {}, origin(f)))))),
  x.caveats.map((caveat) => notice("plain", caveat)),
  x.rewritten && h("div", {}, h("h3", {}, "Forwarded as"), callArguments(x.rewritten)),
  x.inputJson && folded("What the rules saw as input", indent(x.inputJson)),
];
