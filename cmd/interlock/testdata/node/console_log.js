// The console's counts, searches and pages, over a proxy of the filesystem server and a hook. The second argument is the state.
import assert from "node:assert/strict";
import { test } from "node:test";

import { create, find, idIn, keys, link, options, page, press, ready, see, seeNo, top, until, visit } from "./console/browser.js";
import { look } from "./console/looks.js";
import { agent, filesystemServer, hook, run, server } from "./console/processes.js";

create({
  "work/notes.txt": "notes", "work/.env": "KEY=1", "work/card.txt": "4111 1111 1111 1111",
  "policy/rules.yaml": `allowed_dirs: [${top}/work]
forbidden_dirs: ["**/.env"]
overwrite: ask
output: {block: [card]}
approval: {timeout_seconds: 600, hold_seconds: 600}
`,
  "mail.yaml": "default: allow\n",
});
const state = ["--state", process.argv[3] ?? ""];
const guarded = ["--policy", `${top}/policy`, ...state];
const local = await server(link, "console", "--http", "127.0.0.1:0", ...state);
const proxy = await agent([...guarded, "--server", "files", "--principal", "reader"], [`${top}/work`], filesystemServer);
const read = (/** @type {string} */ name) => proxy.call("read_text_file", { path: `${top}/work/${name}` });
/** Follows a link, and checks how many rows it leads to. @param {import("playwright-core").Locator} from @param {number} count */
const leadsTo = async (from, count) => {
  await from.click();
  await see(new RegExp(`^${count} records?$`), ".log footer");
  assert.match(page.url(), /since=/);
  await page.goBack();
};
const tile = (/** @type {string} */ name) => page.locator(".tile", { hasText: new RegExp(`^${name}`) });
let refusal = "";

test("ten calls with four blocks are ten calls and 40%", options, async () => {
  await proxy.list();
  for (let i = 0; i < 6; i++) assert.match(await read("notes.txt"), /"notes"/);
  for (let i = 0; i < 4; i++) refusal = await read(".env");
  await page.goto(local.url);
  await see(/^Calls100 asked/, ".tile");
  await see(/^Block rate40%4 denied$/, ".tile");
  await see(/^Output · 6 results/, ".gate");
  await leadsTo(tile("Calls"), 10);
  await leadsTo(tile("Block rate"), 4);
  await leadsTo(page.locator("a.reason"), 4);
});

test("a held call counts once, and each count is the rows that it links to", options, async () => {
  await visit("Approvals");
  for (const [key, answer] of /** @type {const} */ ([["a", /Successfully/], ["d", /approval\.denied/]])) {
    const held = proxy.call("write_file", { path: `${top}/work/notes.txt`, content: `by ${key}` });
    await see(`by ${key}`, ".approval");
    await ready();
    await keys(key, "Enter");
    assert.match(await held, answer);
  }
  assert.match(await read("card.txt"), /output\.blocked/);
  assert.match(await hook(guarded, `${top}/work`, "Read", { file_path: ".env" }), /path\.forbidden/);
  await visit("Tools");
  await see(/^write_file.*2 calls1 blocked/, ".tool");
  await see(/^read_text_file.*11 calls4 blocked/, ".tool");
  await see(/^Read.*runs1 call1 blocked/, ".tool");
  for (const [tool, text, count] of /** @type {const} */ ([["write_file", "2 calls", 2], ["write_file", "1 blocked", 1], ["read_text_file", "4 blocked", 4]])) {
    await leadsTo(page.locator(".tool", { hasText: new RegExp(`^${tool}`) }).getByText(text), count);
  }
  await visit("Overview");
  await see(/^Calls142 asked/, ".tile");
  await see(/^Block rate42.9%6 denied, 1 after a wait$/, ".tile");
  await leadsTo(tile("Block rate"), 6);
});

test("a page says so while its own request fails", options, async () => {
  await page.route("**/api/GetOverview", (route) => route.fulfill({ status: 503, json: { code: "Unavailable", message: "the log does not answer" } }));
  await see(/not up to date\. It is as of \d\d:.*The log does not answer/, ".lapse");
  await look("lapse");
  await page.unrouteAll({ behavior: "wait" });
  await seeNo("not up to date", ".lapse");
});

test("one box finds an ID, and whatever a row shows", options, async () => {
  // The rare call is further back than the server reads for one page.
  const calls = [{ server: "mail", tool: "send", args: { to: "100%_sure" } }, ...Array.from({ length: 10_500 }, (_, n) => ({ tool: "tick", args: { n } }))];
  const ticker = await server(/(unix:\/\/[^\s"]+)/, "serve", "--policy", `${top}/mail.yaml`, ...state, "--listen", `unix://${top}/socket`);
  await run(["decide", "--pdp", ticker.url], calls.map((call) => JSON.stringify(call)).join("\n"));
  await ticker.stop();

  await find(JSON.parse(refusal).result.content[0].text, 1);
  await see(/deny.*files\/read_text_file/, "a.record");
  await find(idIn(refusal).replace(/.$/, (last) => (last === "0" ? "1" : "0")), 0);
  await see("No record has this ID");
  await find(` ${idIn(refusal).toUpperCase()}`, 1);
  await find("' OR 1=1 --", 0);
  await find("Mail/Send", 1);
  await page.locator("a.record").click();
  await see("100%_sure", ".arguments");
  await page.goBack();
  await see("mail/send", "a.record");
  await hook(guarded, `${top}/work`, "Read", { file_path: "mail/send" });
  await see(/^2 records$/, ".log footer");
  await find("PATH.forbidden reader", 4);
  await find("0%_", 1);
  await find("output of files/read_text_file", 1);
  const operator = await page.locator(".who strong").innerText();
  await find(`${operator} login`, 1);
  await see(operator, ".record .caller");
});

test("a time narrows the log", options, async () => {
  await find("write_file", 6);
  await page.getByLabel("Time", { exact: true }).selectOption("900");
  await page.waitForURL(/since=/);
  await see(/^6 records$/, ".log footer");
  await look("decisions");
  await page.getByLabel("To", { exact: true }).fill("2001-01-01T00:00:01");
  await see("No record fits");
  await page.reload();
  await see("No record fits");
  assert.equal(await page.getByLabel("To", { exact: true }).inputValue(), "2001-01-01T00:00:01");
  await page.goto(page.url().replace(/until=[^&]*/, "until=soon"));
  await see("no time as its until: soon");
});

test("Back, a reload and the link back keep the pages, the filters and the place", options, async () => {
  await visit("Decisions");
  await page.getByLabel("Search", { exact: true }).fill("tick");
  await page.waitForURL(/q=tick/);
  for (const count of [50, 100]) {
    await see(new RegExp(`^${count} records, back to`), ".log footer");
    await press("Search further back");
  }
  await see(/^150 records/, ".log footer");
  const rows = () => page.locator("a.record .subject").allTextContents();
  const before = await rows();
  assert.equal(new Set(before).size, 150);
  const row = page.locator("a.record").nth(120);
  await row.scrollIntoViewIfNeeded();
  const scroll = await page.evaluate(() => scrollY);
  assert.ok(scroll > 3000);
  await proxy.call("tick");
  const open = async () => {
    await row.click();
    await see("The call");
  };
  for (const leave of [() => open().then(() => page.goBack()), () => page.reload(), () => open().then(() => page.locator("a.back").click())]) {
    await leave();
    await see(/^150 records/, ".log footer");
    await until(() => page.evaluate(() => String(scrollY)), new RegExp(`^${scroll}$`));
    assert.deepEqual(await rows(), before);
    assert.equal(await page.getByLabel("Search", { exact: true }).inputValue(), "tick");
  }
  await press("Paused");
  await see("files/tick", ".record");
});
