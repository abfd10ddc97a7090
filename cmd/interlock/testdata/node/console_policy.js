// Changing a policy in the console, starting with the one that `init` writes for the filesystem server.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { create, find, keys, logIn, logOut, options, page, press, see, seeNo, teamAddress, top, until, visit } from "./console/browser.js";
import { look } from "./console/looks.js";
import { agent, filesystemServer, hook, run, server } from "./console/processes.js";

create({ "work/notes.txt": "notes", operators: "day day-0123456789abcdef\nnight night-0123456789abcdef\n" });
assert.match(await run(["init", `${top}/policy`, "--", process.execPath, filesystemServer, `${top}/work`]), /rules\.yaml/);
const state = ["--state", `${top}/state`];
const guarded = ["--policy", `${top}/policy`, ...state];
const team = await server(teamAddress, "console", "--http", "127.0.0.1:0", ...state, "--admin-tokens", `${top}/operators`);
const proxy = await agent(guarded, [`${top}/work`], filesystemServer);
await proxy.list();
await page.goto(`${team.url}policy`);
await logIn("day-0123456789abcdef");

const editor = page.getByLabel("Policy source");
const onDisk = (/** @type {string} */ name) => fs.readFileSync(`${top}/policy/${name}`, "utf8");
/** @param {string} old @param {string} next */
const edit = async (old, next) => editor.fill((await editor.inputValue()).replace(old, next));
/** @param {string} text */
const holds = (text) => until(async () => String((await editor.inputValue()) === text), /true/);
const publish = async (comment = "") => {
  await page.locator("button[aria-busy]", { hasText: "Publish…" }).waitFor({ state: "detached" }); // it takes no press until the last publish has ended
  await press("Publish…");
  await page.getByLabel("Comment").fill(comment);
  await press("Publish");
};
const published = () => page.getByRole("button", { name: "Discard" }).waitFor({ state: "hidden" });
const settings = `allowed_dirs: [${top}/work]
admit: profiled
default: deny
max_file_size: 1000
tools:
${Array.from({ length: 20 }, (_, n) => `  tool_${n}:\n    mode: auto\n`).join("")}`;

test("a call is tried as the proxy would decide it", options, async () => {
  await page.getByLabel("Call as JSON").fill(JSON.stringify({ tool: "read_text_file", args: { path: `${top}/work/notes.txt` } }));
  await press("Try");
  await see(/^allow.*Assumed: the server is \S+; paths start from \S+\/work, the server's root/, ".result");

  assert.match(await proxy.call("read_text_file", { path: "notes.txt" }), /"notes"/);
  await find("read_text_file", 1);
  await page.locator("a.record").click();
  await page.getByText("Try it on a draft").click();
  assert.equal(JSON.parse(await page.getByLabel("Call as JSON").inputValue()).cwd, `${top}/work`);
  await see("Out of date. The call has changed", ".result");
  await press("Try");
  await see(/^allow/, ".result");
  await run(["tools", "disable", "read_text_file", ...state]);
  await press("Try");
  await see(/^allow.*switched it off, though one has/, ".result");
  await page.getByLabel("Start from").selectOption({ index: 2 });
  assert.deepEqual(JSON.parse(await page.getByLabel("Call as JSON").inputValue()).args, {});
});

test("a wrong indent is reported on its own line, by check too", options, async () => {
  const wrong = settings.replace("  tool_17:", "   tool_17:");
  await editor.fill(wrong);
  await see(/^errorrules\.yaml:40 /, ".problem");
  create({ "wrong.yaml": wrong });
  assert.match(await run(["check", `${top}/wrong.yaml`]), /wrong\.yaml:40: /);
});

test("a draft outlasts a logout, for its author alone", options, async () => {
  await editor.fill(settings);
  for (const [name, text] of /** @type {const} */ ([["night", onDisk("rules.yaml")], ["day", settings]])) {
    await logOut();
    await logIn(`${name}-0123456789abcdef`);
    await visit("Policy");
    await holds(text);
  }
});

test("what is typed during a publish stays, and the revision has its author and comment", options, async () => {
  await page.route("**/api/PublishDraft", async (route) => {
    const response = await route.fetch();
    await editor.fill(`${settings}# later\n`);
    await route.fulfill({ response });
  }, { times: 1 });
  await publish("Fewer tools.");
  await see(/in forcePublished by day, .*“Fewer tools\.”/, ".revision");
  assert.equal(onDisk("rules.yaml"), settings);
  await page.reload();
  await holds(`${settings}# later\n`);
  await press("Discard");
  await press("Discard");
  await holds(settings);
});

/** Publishes, and holds the server's answer back until some work is done. @param {() => Promise<unknown>} work */
async function duringPublish(work) {
  await page.route("**/api/PublishDraft", async (route) => {
    const response = await route.fetch();
    await work();
    await route.fulfill({ response });
  }, { times: 1 });
  await page.locator(".toasts").evaluate((toasts) => toasts.replaceChildren());
  await publish();
  await see("is published", ".toasts");
}

test("a publish leaves no draft that reverts it, if another tab sees it first", options, async () => {
  await editor.fill(`${settings}# first\n`);
  const other = await page.context().newPage();
  await other.goto(page.url());
  await other.getByRole("button", { name: "Discard" }).waitFor();
  await duringPublish(() => other.getByRole("button", { name: "Discard" }).waitFor({ state: "hidden" }));
  await other.close();
  assert.equal(await editor.inputValue(), `${settings}# first\n`);
});

test("a publish keeps what is typed after its page was left and opened again", options, async () => {
  await editor.fill(settings);
  await duringPublish(async () => {
    await visit("Tools");
    await visit("Policy");
    await editor.fill(`${settings}# again\n`);
  });
  await page.reload();
  assert.equal(await editor.inputValue(), `${settings}# again\n`);
  await press("Discard");
  await press("Discard");
});

test("a replay compares with what is in force, shows every call, and says when it is out of date", options, async () => {
  await Promise.all(Array.from({ length: 130 }, (_, n) => proxy.call("tool_1", { n })));
  await proxy.call("tool_2");
  await find("tool_2 allow", 1);
  await visit("Policy");
  await edit("tool_2:\n    mode: auto", "tool_2:\n    mode: deny");
  await publish();
  await published();
  await edit("tool_1:\n    mode: auto", "tool_1:\n    mode: deny");
  await press("Replay");
  await see("130 of 132 calls would change", ".result");
  await press("Show more (127 left)");
  await press("Show more (30 left)");
  await page.locator(".shift a").nth(129).waitFor();
  assert.equal(new Set(await page.locator(".shift a").allTextContents()).size, 130);
  await page.locator(".shift a").last().click();
  await see("The call", "h2");
  await page.goBack();
  await page.locator(".shift a").nth(129).waitFor();
  await seeNo(/Out of date.*would change/, ".result");
  await edit("default: deny", "default: ask");
  await see(/Out of date\. The draft has changed.*would change/, ".result");
});

test("a change to the source is merged at once, and a collision is put to the author", options, async () => {
  const [before, mine] = [onDisk("rules.yaml"), await editor.inputValue()];
  create({ "policy/rules.yaml": before.replace("1000", "2000") });
  await see("Its changes are merged into your draft");
  await holds(mine.replace("1000", "2000"));
  await editor.press("Control+z");
  await holds(mine.replace("1000", "2000").replace("default: ask", "default: deny"));
  await editor.press("Control+y");
  await holds(mine.replace("1000", "2000"));

  create({ "policy/rules.yaml": `${before.replace("default: deny", "default: allow")}# theirs\n` });
  await see("collide with yours in 1 place");
  assert.ok(await page.getByRole("button", { name: "Publish…" }).isDisabled());
  await look("policy");
  await press("Resolve…");
  await see(/rules\.yaml:3.*default: allow.*default: ask/, ".collision");
  await look("collision");
  await page.getByLabel("What to keep").selectOption("mine");
  await press("Merge");
  await holds(`${mine}# theirs\n`);
  await press("Publish…");
  await page.getByLabel("Comment").fill("Ask first.");
  create({ "policy/rules.yaml": `${onDisk("rules.yaml")}# again\n` });
  await press("Publish");
  await see("nothing was written", ".toasts");
  await holds(`${mine}# theirs\n# again\n`);
  await press("Publish…");
  await press("Publish");
  await see(/in force.*“Ask first\.”/, ".revision");
  assert.equal(onDisk("rules.yaml"), `${mine}# theirs\n# again\n`);
});

test("a suggested edit opens as a draft", options, async () => {
  assert.match(await hook(guarded, `${top}/work`, "Bash", { command: "terraform plan" }), /"ask"/);
  await press("Suggest");
  await see(/Add terraform.* to allowed_commands.*1 call would no longer ask/, ".suggestion");
  await look("suggestions");
  await press("Open as a draft");
  await until(() => editor.inputValue(), /allowed_commands:\s.*terraform/);
  await see("The draft asks about 0 recorded calls", ".result");
  await publish();
  await published();
  assert.doesNotMatch(await hook(guarded, `${top}/work`, "Bash", { command: "terraform plan" }), /"ask"/);
});

test("each file keeps its undo and its line ends, and can be renamed", options, async () => {
  const rules = onDisk("rules.yaml");
  const own = 'package interlock\n\ndeny contains "no" if input.args.no\n';
  const crlf = (/** @type {string} */ text) => text.replaceAll("\n", "\r\n");
  create({ "policy/rules.yaml": `\ufeff${crlf(rules)}`, "policy/own.rego": crlf(own) });
  /** @param {string} file @param {string[]} names */
  const inFile = async (file, ...names) => {
    await press(file);
    await editor.focus();
    await keys(...names);
  };
  await inFile("own.rego", "Control+End", "#");
  await inFile("rules.yaml", "Control+End", "#");
  await inFile("own.rego", "Control+z");
  await holds(own);
  await inFile("rules.yaml", "Control+z");
  await holds(rules);
  await keys("Control+Shift+z");
  await holds(`${rules}#`);

  await press("own.rego");
  await press("Rename");
  await page.getByLabel("Name: ").fill("limits.rego");
  await press("Rename");
  await publish();
  await published();
  assert.deepEqual([onDisk("rules.yaml"), onDisk("limits.rego"), fs.existsSync(`${top}/policy/own.rego`)], [`\ufeff${crlf(rules)}#`, crlf(own), false]);

  create({ "policy/rules.yaml": rules, "policy/limits.rego": crlf(`${own}# alone\n`) });
  await holds(`${own}# alone\n`);
  await press("Rename");
  await page.getByLabel("Name: ").fill("own.rego");
  await press("Rename");
  await publish();
  await published();
  assert.equal(onDisk("own.rego"), crlf(`${own}# alone\n`));
});
