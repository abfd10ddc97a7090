// What surrounds every page: the navigation, and the banners.
/** @import {PolicyStatus} from "interlock/admin" */
import { logOut, root } from "./api.js";
import { fill, h, refill } from "./parts/dom.js";
import { short } from "./parts/format.js";
import { icon, logo } from "./parts/icons.js";
import { action, describe, notice } from "./parts/widgets.js";
import { href } from "./router.js";
import { onStatus, status } from "./status.js";

const sections = /** @type {const} */ ([["", "Overview"], ["tools", "Tools"], ["approvals", "Approvals"], ["decisions", "Decisions"], ["policy", "Policy"]]);

/** @param {PolicyStatus} policy */
function bannersOf({ source, fault, shadow, shadowRules, revision }) {
  const link = h("a", { href: href("policy", { source }) }, status.policies.length > 1 ? source : "Open the policy");
  return [
    fault !== "" && notice("deny", h("strong", {}, "The policy failed to reload. "), `Revision ${short(revision)} stays in force. `, link, h("code.block", {}, fault)),
    shadow && notice("ask", h("strong", {}, "Shadow mode. "), "The policy records what it would do, and blocks nothing. ", link),
    !shadow && shadowRules.length > 0 && notice("ask", h("strong", {}, "Some rules are in shadow mode "), "and block nothing: ", h("code", {}, shadowRules.join(", ")), ". ", link),
  ];
}

export function shell() {
  const counts = { approvals: h("span.count.ask"), tools: h("span.count", { title: "Changed definitions" }) };
  const links = sections.map(([path, name]) => h("a", { href: href(path) },
    icon(path || "overview"), h("span", {}, name), (path === "approvals" || path === "tools") && counts[path]));
  const [main, banners, outage, who] = [h("main"), h("div.banners"), h("div.banners", { role: "alert" }), h("div.who")];
  let title = "";
  const update = () => {
    const waiting = status.pendingApprovals;
    fill(counts.approvals, waiting > 0 && String(waiting));
    fill(counts.tools, status.changedTools > 0 && String(status.changedTools));
    document.title = `${waiting > 0 ? `(${waiting}) ` : ""}${title} · Interlock`;
    refill(banners, status.policies, (policies) => policies.map(bannersOf));
    refill(who, [status.operator, status.role], ([name, role]) => [h("strong.clip", {}, name), h("span.muted", {}, role)]);
  };
  onStatus(undefined, update);
  const frame = h("div.shell", {},
    h("header.side", {},
      h("a.brand", { href: root }, h("img", { src: logo, alt: "", width: 26, height: 26 }), "Interlock"),
      h("nav", { ariaLabel: "Pages" }, links),
      h("div.account", {}, who, action("button.quiet", { ariaLabel: "Log out", title: "Log out" }, logOut, icon("logout")))),
    h("div.content", {}, outage, banners, main),
    h("div.toasts", { id: "toasts", role: "status" }));
  return {
    frame,
    main,
    /** @param {string} section */
    setSection(section) {
      sections.forEach(([path, name], i) => {
        if (path === section) title = name;
        links[i]?.setAttribute("aria-current", path === section ? "page" : "false");
      });
      update();
    },
    /** @param {unknown} error */
    setOutage: (error) => refill(outage, error ? describe(error) : "", (text) => text !== "" && notice("deny", h("strong", {}, "This page is not up to date. "), text)),
  };
}
