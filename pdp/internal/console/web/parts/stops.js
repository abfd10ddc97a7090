// Stopping calls, and letting them go on.
/** @import {Stop} from "interlock/admin" */
import { call } from "../api.js";
import { may, refreshStatus } from "../status.js";
import { h } from "./dom.js";
import { counted, moment } from "./format.js";
import { action, confirm, field, notice, select, toast } from "./widgets.js";

/** @param {Stop} stop */
export function stopBanner({ caller, session, server, description, operator, comment, since }) {
  const resume = async () => {
    await call("Resume", { caller, session, server });
    toast("allow", `The stop of ${description} is lifted.`);
    await refreshStatus();
  };
  return notice("deny", h("div.spread", {},
    h("span", {}, h("strong", {}, `Stopped: ${description}. `), `By ${operator}, since ${moment(since)}.`, comment && ` “${comment}”`),
    h("span", {}, may("admin") && action("button.small", {}, resume, "Resume"))));
}

/** @param {{caller?: string, session?: string, server?: string}} known the names to offer */
async function askToStop(known) {
  const scope = select("What to stop", { caller: "A caller", session: "A session", server: "A server", all: "Everything" }, "caller");
  const [name, comment] = [h("input", { autocapitalize: "off", spellcheck: false }), h("input", { maxLength: 500 })];
  const nameField = field("Its name", name);
  const offered = () => /** @type {Record<string, string | undefined>} */ (known)[scope.value] ?? "";
  scope.onchange = () => {
    name.value = offered();
    nameField.hidden = scope.value === "all";
    name.required = !nameField.hidden && (scope.value !== "caller" || known.caller !== "");
    name.placeholder = name.required ? "" : "Empty for anonymous callers";
  };
  scope.dispatchEvent(new Event("change"));
  const about = h("p.muted", {}, "Its calls are denied, and those that wait are withdrawn, until an admin resumes it.");
  if (!(await confirm("Stop calls", "Stop", about, field("What to stop", scope), nameField, field("Comment", comment)))) return;
  // An agent may choose its session's name, with spaces around it, or line breaks, which a field drops.
  const chosen = name.value === offered().replace(/[\r\n]/g, "") ? offered() : name.value.trim();
  const { withdrawn, caveat } = await call("Stop", { ...(scope.value !== "all" && { [scope.value]: chosen }), comment: comment.value });
  toast(caveat ? "ask" : "allow", `${caveat || "It is stopped."} ${withdrawn > 0 ? `That has withdrawn ${counted(withdrawn, "approval")}.` : ""}`);
  await refreshStatus();
}

/** @param {Parameters<typeof askToStop>[0]} known */
export const stopButton = (known) => may("admin") && action("button.danger", {}, () => askToStop(known), "Stop…");
