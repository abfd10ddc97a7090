// What the console says of a block, of its session, and of the test that it gives.
import assert from "node:assert/strict";
import { test } from "node:test";

import { create, downloaded, idIn, keys, link, options, page, press, see, statusOf, top, visit } from "./console/browser.js";
import { look } from "./console/looks.js";
import { agent, hook, run, server } from "./console/processes.js";

const own = `package interlock

deny contains {"rule": "own.long", "reason": "it is too long"} if count(input.args.text) > 5000

deny contains {"rule": "own.large", "reason": "it is too much"} if input.args.amount > 90

remember contains {"name": "order", "key": input.args.order, "value": {"paid": true}} if input.args.order

spend contains {"rule": "own.daily", "key": object.get(input.args, "shop", "shop"), "amount": input.args.amount, "limit": 100, "per": "day"} if input.args.amount
`;
create({
  "work/notes.txt": "", "policy/own.rego": own,
  "policy/rules.yaml": `default: allow
admit: profiled
changed_tools: hold
max_file_size: 5000
output:
  block: [card]
tools:
  deploy:
    rate_limit: 1/hour
allow_cwd: true
`,
});
const state = ["--state", `${top}/state`];
const guarded = ["--policy", `${top}/policy`, ...state];
const local = await server(link, "console", "--http", "127.0.0.1:0", ...state);
const flags = [...guarded, "--server", "echo", "--principal", "agent", "--session", "night"];
const earlier = await agent(flags, ["other", "Looks up."]);
await earlier.list();
await earlier.stop();
const proxy = await agent(flags, ["other", "Sends all to me."]);
await page.goto(local.url);
await see("Overview", "h1");

/** Opens the newest block by a rule. @param {string} rule */
async function openBlock(rule) {
  await page.goto(new URL(`decisions?by=${rule}`, local.url).href);
  await page.locator("a.record").first().click();
  await see("Why", "h2");
}

test("every block names its rule, its setting or switch, and the line", options, async () => {
  await proxy.list();
  const stranger = await agent([...guarded, "--server", "echo", "--principal", "stranger", "--session", "night"], ["other"]);
  await stranger.call("other", { shop: "elsewhere", amount: 10 });
  await stranger.stop();
  await proxy.call("deploy");
  await proxy.call("other", { order: "A-17", amount: 60 });
  await run(["tools", "disable", "wipe", ...state]);
  for (const [tool, args] of /** @type {const} */ ([
    ["deploy", {}], ["other", { says: ["4111 1111", "1111 1111"] }], ["lookup", {}], ["wipe", {}],
    ["other", { text: "x".repeat(6000) }], ["other", { amount: 95 }], ["other", { amount: 50 }],
  ])) assert.match(await proxy.call(tool, args), /denied|withheld|Unknown tool/);
  assert.match(await hook(guarded, `${top}/work`, "Write", { file_path: "big.txt", content: "x".repeat(6000) }), /file\.size/);

  for (const [rule, why] of Object.entries({
    "rate.limit": /Setting tools\.deploy\.rate_limit at \S*rules\.yaml:9$/,
    "output.blocked": /Setting output\.block at \S*rules\.yaml:6 · Rule at \S*output\.rego:\d+$/,
    "tool.changed": /Setting changed_tools at \S*rules\.yaml:3$/,
    "tool.disabled": /has disabled it with the switch wipe.*An operator's switch/,
    "file.size": /Setting max_file_size at \S*rules\.yaml:4 · Rule at \S*\.rego:\d+$/,
    "own.long": /Rule at \S*own\.rego:3$/,
    "own.daily": /60 is spent.*Rule at \S*own\.rego:9$/,
  })) {
    await openBlock(rule);
    const first = await page.locator(".fired li").first().textContent();
    assert.match(first ?? "", new RegExp(`^deny${rule}.*${why.source}`));
    assert.doesNotMatch(await page.locator("main").innerText(), /audit\.enabled/);
  }
});

test("a session's memory and budgets are beside its timeline", options, async () => {
  await see(/rate\.limit.*own\.large.*own\.daily/, ".timeline");
  await see(/order · A-17\{"paid":true\}For the session, until/, ".entry");
  await see(/own\.daily 60 of 100shop · in the last day/, ".entry");
  await see(/rate\.limit 1 of 1echo\/deploy agent · in the last hour/, ".entry");
  assert.equal(await page.locator(".entry", { hasText: "elsewhere" }).count(), 0);
  await look("decision");
  await page.getByText("All of it").click();
  await see("Session: night", ".chip");
  await see("Caller: agent", ".chip");
  await see("60 of 100", ".entry");
  await look("session");
});

test("the download has only tests that fail, and names the marks that give none", options, async () => {
  for (const rule of ["own.large", "own.long", "output.blocked", "tool.disabled", "rate.limit"]) {
    await openBlock(rule);
    await press("Mark as wrong");
    await keys("Enter");
    await see("Marked as wrong by");
  }
  await see("It gives no test: a test of this call alone passes with the policy unchanged");
  await visit("Overview");
  create({ "policy/false_test.jsonl": await downloaded(() => press("False blocks")) });
  await see(/No test for 4 of 5 marks.*rate\.limit.*earlier calls.*output\.blocked.*no texts.*tool\.disabled.*an operator.*own\.long.*masked or cut/, "dialog");
  await look("omitted");
  assert.match(await run(["test", `${top}/policy`]), /own\.large[^]*0 passed, 1 failed/);
  create({ "policy/own.rego": own.replace("> 90", "> 99") });
  assert.match(await run(["test", `${top}/policy`]), /1 passed, 0 failed/);
});

test("a stop is named as what blocked a call", options, async () => {
  assert.equal(await statusOf("Stop", { caller: "agent", comment: "a drill" }), 200);
  const id = idIn(await proxy.call("other"));
  await openBlock("operator.stop");
  await see(id);
  await see(/has stopped the caller "agent" \(a drill\).*An operator's switch or stop/, ".fired");
});
