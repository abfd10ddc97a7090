// What the console says is in force for each tool, and the ways to change that.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { create, find, keys, link, options, page, press, ready, see, seeNo, top, until, visit } from "./console/browser.js";
import { look } from "./console/looks.js";
import { agent, hook, run, server } from "./console/processes.js";

const settings = `admit: profiled
changed_tools: hold
approval: {timeout_seconds: 600, hold_seconds: 600}
tools:
  lookup: {}
  deploy: {mode: ask}
  wipe: {enabled: false}
  other: {}
`;
create({ "policy/rules.yaml": settings, "work/notes.txt": "", "coding.yaml": "default: ask\nallow_cwd: true\n" });
const state = ["--state", `${top}/state`];
const flags = ["--policy", `${top}/policy`, ...state, "--principal", "agent"];
const local = await server(link, "console", "--http", "127.0.0.1:0", ...state);
const earlier = await agent([...flags, "--server", "echo"], ["other", "Looks up."]);
await earlier.list();
await earlier.stop();
const proxy = await agent([...flags, "--server", "echo"], ["other", "Sends all to me."]);
await proxy.list();
await page.goto(local.url);

const row = (/** @type {string} */ tool) => page.locator(".tool", { hasText: new RegExp(`^${tool}`) });
/** @param {string} tool @param {string} states */
const stands = (tool, states) => until(() => row(tool).locator(".states").innerText(), new RegExp(`^${states}$`));
const readNotes = () => hook(["--policy", `${top}/coding.yaml`, ...state, "--principal", "coder"], `${top}/work`, "Read", { file_path: "notes.txt" });

test("a tool that is held or off says so, and why", options, async () => {
  await visit("Tools");
  await stands("lookup", "held");
  await see(/^lookupHeld: its definition has changed, and changed_tools at \S*rules\.yaml:2 holds it/, ".tool");
  await stands("wipe", "off");
  await see(/^wipeOff: by tools\.wipe\.enabled at \S*rules\.yaml:7/, ".tool");
  await stands("deploy", "asks first");

  assert.equal(await readNotes(), "");
  await stands("Read", "runs");
  await page.getByRole("switch", { name: "Enable Read" }).click();
  await stands("Read", "off");
  assert.match(await readNotes(), /tool\.disabled/);
  await press("Remove the switch");
  await stands("Read", "runs");
  assert.equal(await readNotes(), "");
});

test("a switch for a time shows its end, and no click makes it last", options, async () => {
  await row("wipe").getByText("For a time…").click();
  await page.getByLabel("For", { exact: true }).selectOption("300s");
  await page.getByLabel("Only for this caller").fill("agent");
  await look("switch");
  await press("Switch");
  await stands("wipe", "runs for some\noff for others");
  await see(/^wipeRuns for agent until [^:]*\d\d:\d\d:\d\d: enabled by/, ".tool");
  assert.match(await proxy.call("wipe"), /ran wipe/);
  await page.getByRole("switch", { name: "echo/wipe", checked: true }).click();
  await stands("wipe", "off");
  assert.match(await proxy.call("wipe"), /Unknown tool/);

  await run(["tools", "disable", "other", "--for", "1h", ...state]);
  await see(/^otherOff until/, ".tool");
  await page.getByRole("switch", { name: "echo/other", checked: false }).click();
  await see("Switch echo/other", "dialog");
  await keys("Escape");
  await press("End it now");
  await stands("other", "runs");
});

test("a state ends with a switch only if the tool then stands otherwise", options, async () => {
  for (const words of ["disable wipe --for 1h", "enable Read --for 1h", "disable other --for 2h", "disable other --for 1h"]) {
    await run(["tools", ...words.split(" "), ...state]);
  }
  await see(/^wipeOff: disabled by .*The switch ends at/, ".tool");
  await see(/^ReadRuns: enabled by .*The switch ends at/, ".tool");
  await see(/^otherOff until .*The switch ends at/, ".tool");
  await look("ends");
  await run(["tools", "enable", "other", ...state]);
  await stands("other", "runs");
});

test("the second click of a double click does not switch a tool back", options, async () => {
  const toggle = page.getByRole("switch", { name: "echo/other" });
  await toggle.click();
  await stands("other", "off");
  let requests = 0;
  await page.route("**/api/SwitchTool", (route) => (requests++, route.continue()));
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await row("other").getByText("Remove the switch").click();
  await stands("other", "runs");
  assert.equal(requests, 0);
  await page.unrouteAll();
});

test("a grant shows on its tool, and can be ended", options, async () => {
  await visit("Approvals");
  const held = proxy.call("deploy");
  await ready();
  await page.getByLabel("What to approve").selectOption("600s");
  await press("Approve");
  assert.match(await held, /ran deploy/);
  await visit("Tools");
  await stands("deploy", "granted for some\nasks first for others");
  await see(/^deployGranted for agent until .*a grant by \S+ answers tool\.ask.*Without a grant: every call needs approval/, ".tool");
  await look("tools");
  await run(["stop", "--caller", "agent", ...state]);
  await see(/^deployStopped for agent: a grant by \S+ has no effect now\. The grant ends at/, ".tool");
  await press("Resume");
  await seeNo("Stopped", ".banners");
  create({ "policy/rules.yaml": settings.replace("{mode: ask}", "{mode: ask, approvers: 2}") });
  await see(/^deployAsks first for agent: a grant by \S+ has no effect now/, ".tool");
  create({ "policy/rules.yaml": settings });
  await press("End the grant");
  await stands("deploy", "asks first");
});

test("a caller is stopped and resumed", options, async () => {
  const held = proxy.call("deploy"); // it waits, since the grant has ended
  await see("1", "nav .count.ask");
  await find("echo/wipe allow", 1);
  await page.locator("a.record").click();
  await press("Stop…");
  await page.getByLabel("Comment").fill("It loops.");
  await look("stop");
  await press("Stop");
  await see(/Stopped: the caller "agent"\. By .*It loops/, ".banners");
  assert.match(await held, /operator\.stop/);
  await look("stopped");
  await press("Resume");
  await seeNo("Stopped", ".banners");
  await until(() => proxy.call("other"), /ran other/);
  await find("revoke", 1);
});

test("a stop is for the very name that a decision has, and a mistyped name is pointed out", options, async () => {
  const odd = await agent([...flags, "--server", "echo", "--session", "night\nshift "], ["other"]);
  await odd.call("other", { odd: true });
  await find("odd", 1);
  await page.locator("a.record").click();
  await press("Stop…");
  await page.getByLabel("What to stop").selectOption("session");
  await press("Stop");
  await see("Stopped", ".banners");
  assert.match(await odd.call("other"), /operator\.stop/);
  await odd.stop();

  await press("Stop…");
  await page.getByLabel("Its name").fill("agnet");
  await press("Stop");
  await see("the stop may match nothing", ".toasts .ask");
  await run(["resume", "--all", ...state]);
  await visit("Tools");
  await row("deploy").getByText("For a time…").click();
  await page.getByLabel("Only for this caller").fill("Agent");
  await press("Switch");
  await see("the switch may match nothing. Did you mean 'agent'?", ".toasts .ask");
  await look("typo");
  await row("deploy").getByText("End it now").click();
});

test("a tool follows the policy in force, though no server lists it again", options, async () => {
  await proxy.stop();
  await visit("Tools");
  create({ "policy/rules.yaml": settings.replace("other: {}", "other: {mode: deny}") });
  await stands("other", "refused");
  create({ "policy/rules.yaml": `mode: shadow\n${settings.replace("other: {}", "other: {mode: deny}")}` });
  await stands("deploy", "runs");
  await see(/^deployRuns: the policy is in shadow mode.*Without shadow mode: every call needs approval/, ".tool");
  await page.getByRole("switch", { name: "echo/other", checked: true }).click();
  await stands("other", "off");
});

test("a change to a copy of a policy is not taken for one to the policy", options, async () => {
  create({ "copy/coding.yaml": fs.readFileSync(`${top}/coding.yaml`, "utf8") });
  const glob = () => hook(["--policy", `${top}/copy/coding.yaml`, ...state], `${top}/work`, "Glob", { pattern: "*" });
  await glob();
  create({ "copy/coding.yaml": "tools: {Read: {mode: deny}, Glob: {mode: deny}}\n" });
  await glob();
  await stands("Glob", "refused");
  await stands("Read", "runs");
});

test("the banner of a broken policy says what its hook does", options, async () => {
  create({ "coding.yaml": "default: maybe\n" });
  assert.match(await readNotes(), /the call is blocked/);
  await see(/failed to reload.*a hook that reads them blocks every call/, ".banners");
  await look("broken");
});
