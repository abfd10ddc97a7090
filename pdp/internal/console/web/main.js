import { isRefusal } from "./api.js";
import { finishLogin, loginPage } from "./login.js";
import { approvals } from "./pages/approvals.js";
import { decision } from "./pages/decision.js";
import { decisions } from "./pages/decisions.js";
import { overview } from "./pages/overview.js";
import { policy } from "./pages/policy.js";
import { tools } from "./pages/tools.js";
import { fill } from "./parts/dom.js";
import { route } from "./router.js";
import { shell } from "./shell.js";
import { refreshStatus, watched } from "./status.js";

async function start() {
  try {
    await finishLogin();
  } catch (error) {
    return fill(document.body, await loginPage(error, start));
  }
  try {
    await refreshStatus();
  } catch (error) {
    return fill(document.body, await loginPage(isRefusal(error, "Unauthenticated") ? undefined : error, start));
  }
  const { frame, main, setSection } = shell();
  fill(document.body, frame);
  route(main, (section, id) => {
    setSection(section);
    return { tools, approvals, policy, decisions: id ? decision : decisions }[section] ?? overview;
  });
  const refresh = watched(undefined, refreshStatus);
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, document.hidden ? 5000 : 1000));
    if (isRefusal(await refresh(), "Unauthenticated")) return location.reload();
  }
}

// A link that differs from the open page only in its token loads no new document.
addEventListener("hashchange", () => location.hash.startsWith("#token=") && location.reload());
start();
