// The queue of approvals, and what the console says has become of each call.
import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { create, find, keys, logIn, logOut, options, page, press, ready, see, statusOf, teamAddress, top, until, visit } from "./console/browser.js";
import { look } from "./console/looks.js";
import { agent, hook, run, server } from "./console/processes.js";

create({
  "work/notes.txt": "",
  operators: "day day-0123456789abcdef\nwatcher watcher-0123456789 role=viewer\n",
  "policy/rules.yaml": `admit: profiled
allow_cwd: true
approval:
  timeout_seconds: 600
  hold_seconds: 600
  groups: {finance: [night]}
tools:
  deploy: {mode: ask}
  lookup: {mode: ask}
  wipe: {mode: ask, approvers: 2}
  other: {mode: ask, group: finance}
  Read: {mode: ask, approvers: 2}
`,
});
const state = ["--state", `${top}/state`];
const flags = ["--policy", `${top}/policy`, ...state, "--principal", "agent"];
const team = await server(teamAddress, "console", "--http", "127.0.0.1:0", ...state, "--admin-tokens", `${top}/operators`);
const start = () => agent([...flags, "--server", "echo"], ["other"]);
const proxy = await start();

/** Returns once a call is in the queue. @param {string} tool @param {string} name @param {object} [more] */
async function hold(tool, name, more, through = proxy) {
  const answer = through.call(tool, { name, ...more });
  const row = page.locator(".waiting", { hasText: name });
  return { answer, id: path.basename((await row.getAttribute("href")) ?? "") };
}
/** @param {string} name */
const shows = (name) => see(name, ".approval .arguments");
/** @param {string} id */
const open = (id) => page.goto(`${team.url}approvals/${id}`);
/** @param {{id: string}[]} calls */
const deny = (...calls) => Promise.all(calls.map(async ({ id }) => assert.equal(await statusOf("AnswerApproval", { id }), 200)));
const approve = () => ready().then(() => keys("a", "Enter"));

test("a double click on Log in logs in once, and logouts and refusals are recorded", options, async () => {
  await page.goto(team.url);
  await logIn("watcher-0123456789");
  await see("Overview", "h1");
  assert.equal(await statusOf("SwitchTool", { tool: "deploy" }), 403);
  await logOut();
  await page.route("**/auth/token", (route) => sleep(300).then(() => route.continue()));
  await page.getByLabel("Admin token").fill("day-0123456789abcdef");
  await page.getByRole("button", { name: "Log in" }).dblclick();
  await see("Overview", "h1");
  await find("day login", 1);
  await find("watcher", 3);
  await see(/logout.*refuse.*SwitchTool: this needs the role admin.*login/, ".log");
  await visit("Approvals");
});

test("after an answer comes the next call that this person can approve, from its start", options, async () => {
  const long = { text: "line\n".repeat(200) };
  const oldest = await hold("deploy", "oldest");
  const pair = await hold("wipe", "pair", long);
  const ofGroup = await hold("other", "of-group");
  const next = await hold("deploy", "next", long);
  await page.locator(".waiting", { hasText: "pair" }).click();
  await shows("pair");
  await press("Approve");
  await shows("next");
  await until(() => page.evaluate(() => String(scrollY)), /^0$/);
  await approve();
  assert.match(await next.answer, /ran deploy/);
  await shows("oldest");
  await see(/pair.*Waits for someone else/, ".waiting");
  await look("approvals");
  await ready();
  await page.getByLabel("Reason").click();
  await page.keyboard.type("Not now.\n");
  assert.match(await oldest.answer, /approval\.denied.*Not now/);
  await see("Denied by day. The call did not run.", ".approval");

  await keys("j");
  await see("day has approved it already. You can still deny it.", ".approval");
  assert.ok(await page.locator("button.go").isDisabled());
  await keys("j");
  await see("Only a member of the group finance may answer", ".approval footer");
  assert.equal(await statusOf("AnswerApproval", { id: ofGroup.id, approve: true }), 403);
  await deny(pair);
  await run(["stop", ...state]);
  await see("The call did not run: ", ".approval");
  await run(["resume", ...state]);
  await find("refuse echo/other", 1);
});

test("a call that a link has opened stays, with its result and its long arguments", options, async () => {
  await visit("Approvals");
  const other = await hold("deploy", "another");
  const linked = await hold("deploy", "linked", { text: "y".repeat(6000), fails: true });
  await open(linked.id);
  await approve();
  await see("Approved by day. The call ran, and the tool reported an error.", ".approval");
  await page.reload();
  await see(/only about 4 KiB is kept.*linked.*y{3000}…/, ".approval");
  await deny(other);
});

test("an approved call that never ran says so", options, async () => {
  await visit("Approvals");
  const dying = await start();
  const orphan = await hold("deploy", "orphan", {}, dying);
  await dying.stop("SIGKILL");
  await open(orphan.id);
  await approve();
  await see("Approved by day. The call has not run: its agent has not come back", ".approval");

  const late = await hold("lookup", "disabled");
  await run(["tools", "disable", "lookup", ...state]);
  await open(late.id);
  await approve();
  await see(/Approved by day\. The call did not run: \S+ has disabled it/, ".approval");
  await look("not-run");
});

test("a hook's call that two have approved is let through", options, async () => {
  await visit("Approvals");
  const answer = hook(flags, `${top}/work`, "Read", { file_path: "notes.txt" });
  await shows("notes.txt");
  await approve();
  await see("day has approved.", ".approval");
  await run(["approvals", "approve", path.basename(page.url()), ...state]);
  assert.doesNotMatch(await answer, /deny/);
  await see(/Approved by day and \S+ The call was let through\. No outcome is on record/, ".approval");
});

test("J scrolls the queue, and a grant lets its tool's waiting calls run", options, async () => {
  await visit("Approvals");
  const answers = Array.from({ length: 16 }, (_, n) => proxy.call("deploy", { n }));
  await page.locator(".waiting").nth(15).waitFor();
  const pair = await hold("wipe", "not-granted");
  const last = page.locator(".waiting").nth(15);
  const id = path.basename((await last.getAttribute("href")) ?? "");
  await page.locator(".waiting").first().click();
  await keys(...Array(15).fill("j"));
  await page.waitForURL(new RegExp(id));
  await until(() => last.evaluate((row) => String(row.getBoundingClientRect().bottom <= innerHeight)), /true/);

  await keys("k");
  await page.locator(`.waiting[aria-current=true] + [href$="${id}"]`).waitFor();
  await ready();
  await page.getByLabel("What to approve").selectOption("600s");
  await press("Approve");
  for (const answer of answers) assert.match(await answer, /ran deploy/);
  await open(id);
  await see("Answered by a grant from day. The call ran.", ".approval");
  await deny(pair);
});
