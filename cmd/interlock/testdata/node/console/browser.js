// One page of Chromium for the tests of a file, which run in order. Its path is the first argument.
import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { after, afterEach } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { chromium } from "playwright-core";

import { stopAll } from "./processes.js";

export const top = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "interlock-")));
export const options = { timeout: 240_000 };
/** In the output of a server, the link that logs in. */
export const link = /(http:\S+#token=\w+)\n/;
export const teamAddress = /console needs a login.*?(https?:[^\s"]+)/;

/** Writes files below top. @param {Record<string, string>} files */
export function create(files) {
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(`${top}/${name}`), { recursive: true });
    fs.writeFileSync(`${top}/.new`, text);
    fs.renameSync(`${top}/.new`, `${top}/${name}`);
  }
}

const browser = await chromium.launch({ executablePath: process.argv[2] });
after(async () => {
  await Promise.all([browser.close(), stopAll()]);
  fs.rmSync(top, { recursive: true });
});

const context = await browser.newContext({ reducedMotion: "reduce", ignoreHTTPSErrors: true, viewport: { width: 1360, height: 800 } });
context.setDefaultTimeout(Number(process.env.INTERLOCK_BROWSER_TIMEOUT ?? 60_000));
export const page = await context.newPage();
/** @type {string[]} */
const faults = [];
page.on("pageerror", (error) => faults.push(String(error.stack)));
page.on("console", (message) => message.type() === "error" && !/status of (4|503)/.test(message.text()) && faults.push(message.text()));
page.on("request", (request) => /^(blob:)?https?:\/\/(127\.0\.0\.1|localhost):/.test(request.url()) || faults.push(request.url()));
afterEach(() => assert.deepEqual(faults.splice(0), []));

/** @param {string | RegExp} text @param {string} [within] */
export const see = (text, within = "body") => page.locator(within).filter({ hasText: text }).first().waitFor().catch(async (cause) => {
  throw new Error(`no ${within} has ${text}: ${JSON.stringify(await page.locator(within).allTextContents()).slice(0, 3000)}`, { cause });
});
/** @param {string | RegExp} text @param {string} within */
export const seeNo = (text, within) => page.locator(within).filter({ hasText: text }).first().waitFor({ state: "detached" });
/** @param {string} name */
export const press = (name) => page.locator("button").getByText(name, { exact: true }).last().click();
/** @param {string} name */
export const visit = async (name) => {
  await page.locator("nav a", { hasText: name }).click();
  await see(name, "main:not([aria-busy]) h1");
};
/** @param {string[]} names */
export const keys = async (...names) => {
  for (const name of names) await page.keyboard.press(name);
};
/** Returns once the open call takes an answer. */
export const ready = () => page.locator("button.go:enabled").waitFor();
/** @param {() => Promise<string> | string} answer @param {RegExp} pattern */
export const until = async (answer, pattern) => {
  for (const deadline = Date.now() + 60_000; !pattern.test(await answer()); await sleep(50)) {
    if (Date.now() > deadline) assert.match(await answer(), pattern);
  }
};
/** @param {() => Promise<unknown>} act */
export const downloaded = async (act) => fs.readFileSync(await (await Promise.all([page.waitForEvent("download"), act()]))[0].path(), "utf8");
/** Calls the API as the page does, whatever buttons it has. @param {string} method @param {object} request */
export const statusOf = (method, request) => page.evaluate(async ([url, body]) => (await fetch(url ?? "", {
  method: "POST", body, headers: { "Content-Type": "application/json", "Interlock-Proof": localStorage["interlock.proof"] },
})).status, [`/console/api/${method}`, JSON.stringify(request)]);

/** @param {string} token */
export async function logIn(token) {
  await page.getByLabel("Admin token").fill(token);
  await press("Log in");
}

export async function logOut() {
  await page.getByLabel("Log out").click();
  await see("Log in to Interlock");
}

/** Searches the log, and returns once so many records are found. @param {string} text @param {number} count */
export async function find(text, count) {
  if (!/\/decisions(\?|$)/.test(page.url())) await visit("Decisions");
  await page.getByLabel("Search", { exact: true }).fill(text);
  await keys("Enter");
  await (count > 0 ? see(new RegExp(`^${count} records?( with this ID.*)?$`), ".log footer") : see("No record", ".log"));
}

/** The decision's ID in what an agent was told. @param {string} refusal */
export const idIn = (refusal) => /decision ([\w-]{36})/.exec(refusal)?.[1] ?? assert.fail(refusal);
