// Two replicas on one PostgreSQL, whose URL is the second argument, behind nginx with TLS, and with sign-in at oidc-provider.
import assert from "node:assert/strict";
import fs from "node:fs";
import { after, test } from "node:test";

import { create, downloaded, find, logIn, logOut, options, page, press, see, statusOf, top, until, visit } from "./console/browser.js";
import { frontDoor } from "./console/nginx.js";
import { agent, clientSecret, server } from "./console/processes.js";
import { startProvider } from "./console/provider.js";

create({
  "policy/rules.yaml": "approval: {timeout_seconds: 600, hold_seconds: 600}\ntools:\n  deploy: {mode: ask, group: support}\n  wipe: {enabled: false}\n",
  operators: ["viewer", "admin"].map((role) => `${role}-1 ${role}-0123456789 role=${role}\n`).join(""),
  callers: "agent agent-0123456789\n",
});
const door = await frontDoor();
const provider = await startProvider(`${door.url}/console/callback`, clientSecret, { "on-call": ["support"], stranger: ["sales"] });
after(provider.close);
/** @param {string} name */
const replica = (name) => server(/(?:=|")http:\/\/(127\.0\.0\.1:\d+)/, "serve", "--policy", `${top}/policy`, "--state", process.argv[3] ?? "",
  "--listen", `unix://${top}/${name}`, "--http", "127.0.0.1:0", "--public-url", door.url, "--tokens", `${top}/callers`, "--admin-tokens", `${top}/operators`,
  "--console-issuer", provider.url, "--console-client", "console", "--console-scope", "groups", "--console-roles-claim", "groups", "--console-role", "support=approver");
const [first, second] = [await replica("first"), await replica("second")];
await door.open([first.url, second.url]);
const proxy = await agent(["--pdp", `unix://${top}/first`, "--server", "echo", "--principal", "agent"], ["other"]);
await proxy.list();
const held = proxy.call("deploy", { to: "production" });
let address = "";

const limits = () => Promise.all([statusOf("MarkDecision", { id: "none" }), statusOf("SwitchTool", { tool: "" }), statusOf("PublishDraft", {})]);
/** @param {string} account */
async function signIn(account) {
  await page.context().clearCookies({ domain: "localhost" });
  await press("Continue with single sign-on");
  await page.getByLabel("Account").fill(account);
  await press("Sign in");
}

test("one login holds on both replicas, over TLS, with its role's limits", options, async () => {
  await page.goto(`${door.url}/console/approvals`);
  await logIn("agent-0123456789");
  await see("no admin token");
  await logIn("viewer-0123456789");
  await see(/production.*cannot answer it/, ".approval");
  address = page.url();
  assert.deepEqual((await page.context().cookies()).map(({ secure, httpOnly, sameSite }) => [secure, httpOnly, sameSite]), [[true, true, "Strict"]]);
  await until(async () => `${await statusOf("GetStatus", {})} ${door.answered("/console/api/GetStatus").size}`, /^200 2$/);
  assert.deepEqual([await statusOf("AnswerApproval", { id: address.split("/").at(-1), approve: true }), ...(await limits())], [403, 403, 403, 403]);
  await visit("Policy");
  assert.ok(!(await page.getByLabel("Policy source").isEditable()));
  await logOut();
});

test("the provider signs a person in, whose approval at one replica frees a call at the other", options, async () => {
  await page.setViewportSize({ width: 360, height: 740 });
  await page.goto(address);
  await signIn("stranger");
  await see("gives stranger no role");
  await signIn("on-call");
  await see("production", ".approval");
  assert.equal(page.url(), address);
  assert.deepEqual(await limits(), [404, 403, 403]);
  await visit("Tools");
  assert.ok(await page.getByRole("switch", { name: "echo/wipe" }).isDisabled());

  await page.goto("about:blank");
  await door.open([second.url]);
  await page.goto(address);
  await press("Approve");
  assert.match(await held, /ran deploy/);
  await see("Approved by on-call. The call ran.");
  assert.deepEqual([...door.answered("/console/api/AnswerApproval")], [`/console/api/AnswerApproval 200 ${second.url}`]);
  await find("stranger refuse", 1);
  await logOut();
});

test("an admin can download a policy that is read-only, and no log has a secret", options, async () => {
  fs.chmodSync(`${top}/policy/rules.yaml`, 0o444);
  await logIn("admin-0123456789");
  await visit("Policy");
  assert.deepEqual(await limits(), [404, 400, 404]);
  await see("cannot be published from here");
  assert.equal(await page.getByRole("button", { name: "Publish…" }).count(), 0);
  assert.match(await downloaded(() => press("Download")), /group: support/);
  for (const { output } of [first, second]) assert.doesNotMatch(output.stdout + output.stderr, new RegExp(`0123456789|token=|${clientSecret}`));
});
