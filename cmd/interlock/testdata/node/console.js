// Each page of the console in Chromium, over the calls of a real proxy.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { downloaded, keys, link, options, page, press, ready, see, statusOf, top, until, visit } from "./console/browser.js";
import { look } from "./console/looks.js";
import { agent, server, stopAll } from "./console/processes.js";

const markup = '<img src=x onerror="document.title=1">\u202e';
const markupAsShown = '<img src=x onerror="document.title=1">\\u202e';
const settings = `default: ask
approval: {timeout_seconds: 600, hold_seconds: 600, valid_seconds: 600}
tools:
  lookup: {rate_limit: 1000/min}
  deploy: {mode: ask, safety: high}
  wipe: {enabled: false}
`;
const rulesFile = `${top}/policy/rules.yaml`;
fs.mkdirSync(`${top}/policy`);
fs.writeFileSync(rulesFile, settings);
fs.writeFileSync(`${top}/policy/own.rego`, 'package interlock\n\ndeny contains {"rule": "own.secret", "reason": input.args.secret} if input.args.secret\n');
const state = ["--state", `${top}/state`];
const guarded = ["--policy", `${top}/policy`, ...state];

const local = await server(link, "console", "--http", "127.0.0.1:0", ...state);
/** @type {Awaited<ReturnType<typeof agent>>} */
let proxy;

test("only the printed link logs in, and each page starts empty", options, async () => {
  await page.goto(`${new URL(local.url).origin}/#token=wrong`);
  await see("no admin token");
  await look("login");
  assert.equal(await statusOf("GetStatus", {}), 401);
  await page.goto(local.url);
  await see("No calls in this time");
  assert.doesNotMatch(page.url() + local.output.stderr, /token=/);
  for (const [name, text] of Object.entries({ Tools: "No tools yet", Approvals: "Nothing waits", Decisions: "No decisions yet", Policy: "No policy has loaded" })) {
    await visit(name);
    await see(text);
  }
});

test("an admin accepts a changed definition, and enables a tool", options, async () => {
  const earlier = await agent([...guarded, "--server", "echo"], [markup, "Looks up."]);
  await earlier.list();
  [, proxy] = await Promise.all([earlier.stop(), agent([...guarded, "--server", "echo", "--principal", "agent"], [markup, markup])]);
  assert.doesNotMatch(await proxy.list(), /"wipe"/);
  await visit("Tools");
  await see(/At most 1000\/min.*medium risk.*runs/, ".tool");
  await see(markupAsShown, ".tool");
  await see("<img src=x", ".diff ins");
  await press("Accept change");
  await page.locator(".diff").waitFor({ state: "detached" });
  await page.getByRole("switch", { name: "echo/wipe", checked: false }).click();
  await see(/wipe.*Runs: enabled by/, ".tool");
  assert.match(await proxy.call("wipe"), /ran wipe/);
});

test("a held call is shown as it is, and approved by keyboard", options, async () => {
  await visit("Approvals");
  const edit = JSON.stringify([{ oldText: "keep\nverify: true", newText: `keep\n${markup}` }]);
  const held = proxy.call(markup, `{"<b>key</b>":"a\\u0000\\r\\u200bb","count":9007199254740993,"edits":${edit}}`);
  await see(markupAsShown, ".approval h2");
  assert.deepEqual(await page.locator(".diff > *").allTextContents(), ["keep", "verify: true", markupAsShown]);
  await see("<b>key</b>a\\u0000\\r\\u200bb", ".arguments");
  await see("9007199254740993", ".arguments");
  await see(/^\d+:\d\d$/, ".approval .left");
  assert.equal(await page.locator("main img, main b").count(), 0);
  await page.locator("button.go:enabled").waitFor();
  await page.keyboard.press("a");
  await page.keyboard.press("Enter");
  assert.match(await held, /ran <img|ran \\u003cimg/);
  await see("Approved by", ".approval");
  await look("answered");
});

test("a block is found, explained, marked and exported", options, async () => {
  await Promise.all([proxy.call("lookup", { secret: markup }), proxy.call("lookup", { item: 1 })]);
  await visit("Decisions");
  await see('{"item":1}', ".record");
  await press("Blocked");
  await page.locator(".record", { hasText: "tool.auto" }).first().waitFor({ state: "detached" });
  await page.locator("a.record").click();
  await see(`own.secret${markupAsShown}`, ".fired");
  await see("echo/wipe", ".timeline");
  await press("Mark as wrong");
  await page.keyboard.press("Enter");
  await see("Marked as wrong by");
  await visit("Overview");
  await see(/own\.secret.*<img.*1100%/, ".reason");
  await see(/^Block rate[\d.]+%1 denied/, ".tile");
  assert.equal(await page.locator("main img, main b:not(.tip b)").count(), 0);
  assert.deepEqual(JSON.parse(await downloaded(() => press("False blocks"))).call.args, { secret: markup });
});

test("a draft is checked, tried, replayed, published and rolled back", options, async () => {
  await visit("Policy");
  const source = page.getByLabel("Policy source");
  await source.fill(settings.replace("rate_limit", "rate_limt"));
  await see(/rate_limt.*did you mean "rate_limit"/, ".line.error");
  assert.ok(await page.getByRole("button", { name: "Publish…" }).isDisabled());
  const stricter = settings.replace("rate_limit: 1000/min", "mode: deny");
  await source.fill(stricter);
  await press("own.rego");
  assert.match(await source.inputValue(), /^package interlock/);
  await page.getByLabel("Call as JSON").fill('{"tool": "lookup"}');
  await press("Try");
  await see(/^deny/, ".result .ruling");
  await press("Replay");
  await see(/echo\/lookup1 ×allow→deny/, ".shift");
  await press("Publish…");
  await see("lookup: {mode: deny}", "dialog ins");
  await press("Publish");
  await see("is published");
  assert.equal(fs.readFileSync(rulesFile, "utf8"), stricter);
  await until(() => proxy.call("lookup"), /denied|Unknown tool/);

  await press("Roll back…");
  await press("Roll back");
  await see("Rolled back to");
  await until(() => proxy.call("lookup"), /ran lookup/);
  await press("rules.yaml");
  await until(() => source.inputValue(), /rate_limit: 1000/);
  await source.fill(`${settings}# a comment\n`);
  await press("Publish…");
  await see("# a comment", "dialog ins");
  assert.deepEqual(await page.locator("dialog ins, dialog del").allTextContents(), ["# a comment"]);
  await page.keyboard.press("Escape");
  await visit("Decisions");
  await page.getByLabel("Kind of record").selectOption("admin");
  await see(/rollback.*publish.*mark.*approve.*enable.*accept.*login/, ".log");
});

/** Holds two calls, and shows the first. @param {string} name */
const holdTwo = async (name) => {
  await visit("Approvals");
  const first = proxy.call("deploy", { to: `${name}-1` });
  await see(`${name}-1`, ".approval");
  const id = path.basename(page.url());
  const second = proxy.call("deploy", { to: `${name}-2` });
  await see(`${name}-2`, ".waiting");
  await page.locator("main h1").click(); // so that Enter follows no link
  await ready();
  return { first, second, id };
};
/** Checks that a call has had no answer, by giving it one. @param {Promise<string>} held @param {string} name */
const stillWaits = async (held, name) => {
  await page.locator(".waiting", { hasText: name }).click();
  await see(name, ".approval");
  await ready();
  await keys("d");
  await page.keyboard.type("a bad idea");
  await keys("Enter");
  assert.match(await held, /approval\.denied.*no\. a bad idea/);
  await see("Denied by", ".approval");
};

test("a reason stays text when its call ends", options, async () => {
  const { first, second, id } = await holdTwo("typed");
  await keys("d");
  await page.keyboard.type("not ");
  assert.equal(await statusOf("AnswerApproval", { id, approve: false }), 200);
  assert.match(await first, /approval\.denied/);
  await see("Denied by", ".approval");
  await keys("j");
  await page.keyboard.type("a", { delay: 800 });
  await sleep(800);
  await keys("a", "Enter");
  assert.equal(await page.getByLabel("Reason").inputValue(), "not jaa");
  await stillWaits(second, "typed-2");
});

test("keys that come too early leave nothing behind, and words are no shortcuts", options, async () => {
  const { first, second } = await holdTwo("early");
  await page.evaluate(() => new Promise((resolve) => {
    const press = (/** @type {string} */ key) => document.activeElement?.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    const observer = new MutationObserver(() => {
      if (!document.querySelector(".approval")?.textContent?.includes("early-2")) return;
      observer.disconnect();
      resolve([press("a"), press("Enter")]); // in the moment in which the call is shown
    });
    observer.observe(document.body, { childList: true, subtree: true });
    press("j");
  }));
  await ready();
  await keys("Enter", "d", "Enter");
  assert.match(await second, /approval\.denied/);
  await see("early-1", ".approval");
  await ready();
  await keys("a", "l", "Enter");
  await stillWaits(first, "early-1");
});

test("a double tap answers one call", options, async () => {
  const byKey = await holdTwo("key");
  await keys("a", "Enter", "Enter");
  assert.match(await byKey.first, /ran deploy/);
  await see("key-2", ".approval");
  await ready();
  await keys("Enter");
  await stillWaits(byKey.second, "key-2");

  for (const [button, answer] of /** @type {const} */ ([["button.go", /ran deploy/], ["button.danger", /approval\.denied/]])) {
    const { first, second } = await holdTwo(button);
    await page.locator(`.answer ${button}`).hover();
    await page.mouse.down();
    await page.mouse.up();
    assert.match(await first, answer);
    await see(`${button}-2`, ".approval");
    await ready();
    await page.locator(`.answer ${button}`).hover();
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    await stillWaits(second, `${button}-2`);
  }
});

test("banners tell of a failed reload and of shadow mode", options, async () => {
  fs.writeFileSync(rulesFile, "defualt: ask\n");
  await see(/failed to reload.*defualt/, ".banners");
  fs.writeFileSync(rulesFile, `${settings}shadow_rules: [own.secret]\n`);
  await see(/^Some rules are in shadow mode.*own\.secret/, ".banners");
});

test("the demo opens with traffic, and a call that waits", options, async () => {
  await page.goto("about:blank");
  const [, demo] = await Promise.all([stopAll(), server(link, "demo", "--console")]);
  await page.goto(demo.url);
  await see("path.forbidden", ".reason");
  await look("overview");
  await page.locator(".tile.ask").click();
  await press("Approve");
  await see("You approved");
  await page.goto("about:blank");
  assert.equal(await demo.stop(), 0);
});
