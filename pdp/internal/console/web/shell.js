// What surrounds every page: the navigation, and the banners.
/** @import {PolicyStatus} from "interlock/admin" */
import { logOut, root } from "./api.js";
import { fill, h, refill } from "./parts/dom.js";
import { moment, short } from "./parts/format.js";
import { icon, logo } from "./parts/icons.js";
import { stopBanner } from "./parts/stops.js";
import { action, describe, notice } from "./parts/widgets.js";
import { href } from "./router.js";
import { lapses, onLapse, onStatus, status } from "./status.js";

const sections = /** @type {const} */ ([["", "Overview"], ["tools", "Tools"], ["approvals", "Approvals"], ["decisions", "Decisions"], ["policy", "Policy"]]);

/** @param {PolicyStatus} policy */
function bannersOf({ source, fault, shadow, shadowRules, revision, auditOff }) {
  const link = h("a", { href: href("policy", { source }) }, status.policies.length > 1 ? source : "Open the policy");
  return [
    fault !== "" && notice("deny", h("strong", {}, "The policy failed to reload. "), `Running processes keep revision ${short(revision)}. `,
      "While its files are broken or gone, and no rollback stands in for them, a hook that reads them blocks every call. ", link, h("code.block", {}, fault)),
    shadow && notice("ask", h("strong", {}, "Shadow mode. "), "The policy records what it would do, and blocks nothing. ", link),
    !shadow && shadowRules.length > 0 && notice("ask", h("strong", {}, "Some rules are in shadow mode "), "and block nothing: ", h("code", {}, shadowRules.join(", ")), ". ", link),
    auditOff && notice("plain", h("strong", {}, "The audit is off. "), "This policy's calls are not counted or listed, but for those that need approval. ", link),
  ];
}

function lapseText() {
  const [oldest] = [...lapses.values()].sort((a, b) => a.since - b.since);
  return oldest ? `It is as of ${moment(new Date(oldest.since).toISOString())}. ${describe(oldest.cause)}` : "";
}

export function shell() {
  const counts = { approvals: h("span.count.ask"), tools: h("span.count", { title: "Changed definitions" }) };
  const links = sections.map(([path, name]) => h("a", { href: href(path) },
    icon(path || "overview"), h("span", {}, name), (path === "approvals" || path === "tools") && counts[path]));
  const [main, banners, outage, who] = [h("main"), h("div.banners"), h("div.banners.lapse", { role: "alert" }), h("div.who")];
  let title = "";
  const update = () => {
    const waiting = status.pendingApprovals;
    fill(counts.approvals, waiting > 0 && String(waiting));
    fill(counts.tools, status.changedTools > 0 && String(status.changedTools));
    document.title = `${waiting > 0 ? `(${waiting}) ` : ""}${title} · Interlock`;
    refill(banners, [status.stops, status.policies, status.role], () => [status.stops.map(stopBanner), status.policies.map(bannersOf)]);
    refill(who, [status.operator, status.role], ([name, role]) => [h("strong.clip", {}, name), h("span.muted", {}, role)]);
  };
  onStatus(undefined, update);
  onLapse(() => refill(outage, lapseText(), (text) => text !== "" && notice("deny", h("strong", {}, "This page is not up to date. "), text)));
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
  };
}
