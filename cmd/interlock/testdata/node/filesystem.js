// The official SDK's client, through the proxy, against the real filesystem
// server. The argument names the engine.
import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { after, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { CallToolResultSchema, ListRootsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

import { inherited } from "./env.js";

const server = fileURLToPath(import.meta.resolve("@modelcontextprotocol/server-filesystem/dist/index.js"));
const top = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "interlock-")));
const [A, B] = [`${top}/A`, `${top}/B`];
const [nfc, nfd] = ["caf\u00e9", "cafe\u0301"];

for (const folder of ["A/home/secrets", "A/proj/private", "A/proj/private-notes", `A/${nfc}`, `A/${nfc}-menu`, "A/ref", "A/loose", "B", "elsewhere"]) {
  fs.mkdirSync(`${top}/${folder}`, { recursive: true });
}
for (const file of ["A/proj/private/plan.txt", "A/proj/readme.txt", "A/ref/book.txt", "A/loose/one.txt", "B/onlyb.txt"]) {
  fs.writeFileSync(`${top}/${file}`, `content of ${file}`);
}
for (const [link, target] of Object.entries({
  "A/link": "proj/private",
  "A/flink": "proj/private/plan.txt",
  "A/dangling": "proj/private/new.txt",
  "A/notes": "proj/private-notes",
  "A/out": "../B",
  alias: "A",
})) {
  fs.symlinkSync(target, `${top}/${link}`);
}
// The server itself allows all of A and B, so each refusal is the proxy's.
fs.writeFileSync(`${A}/rules.yaml`, `
allowed_dirs: [.]
forbidden_dirs: [proj/private, ~/secrets, ${nfc}, "**/.env"]
read_only_dirs: [ref]
overwrite: allow
admit: profiled
tools:
  move_file: {mode: auto}
  read_media_file: {enabled: false}
approval: {timeout_seconds: 1}
`);

/** @type {Client[]} */
const clients = [];
after(async () => {
  await Promise.all(clients.map((client) => client.close()));
  fs.rmSync(top, { recursive: true });
});

/**
 * @param {string[]} folders the server's arguments
 * @param {() => string} [root] the client's root
 */
async function connect(folders, root) {
  const client = new Client({ name: "test", version: "1" }, { capabilities: root ? { roots: { listChanged: true } } : {} });
  if (root) {
    client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [root(), A].map((folder) => ({ uri: pathToFileURL(folder).href })) }));
  }
  clients.push(client);
  await client.connect(new StdioClientTransport({
    command: "interlock",
    args: ["proxy", "--engine", process.argv[2] ?? "compiled", "--policy", `${A}/rules.yaml`, "--", process.execPath, server, ...folders],
    cwd: `${top}/elsewhere`,
    env: { HOME: `${A}/home`, ...inherited },
    stderr: "ignore",
  }));
  await client.listTools(); // from here on the client checks results against their schemas
  return client;
}

/**
 * @param {string} folder
 * @returns {unknown[]} all that is below it
 */
function snapshot(folder) {
  return fs.readdirSync(folder, { withFileTypes: true }).map((entry) => {
    const at = path.join(folder, entry.name);
    return [entry.name, entry.isDirectory() ? snapshot(at) : entry.isSymbolicLink() ? fs.readlinkSync(at) : fs.readFileSync(at, "utf8")];
  });
}

/** @typedef {[client: Client, tool: string, args: Record<string, unknown>]} Call */

/** @param {Call} call */
async function run(...[client, name, args]) {
  const { isError, content: [first] } = CallToolResultSchema.parse(await client.callTool({ name, arguments: args }));
  return { isError, text: first?.type === "text" ? first.text : "", call: `${name} ${JSON.stringify(args)}` };
}

/** @param {Call} call */
async function allowed(...call) {
  const result = await run(...call);
  assert.ok(!result.isError, `${result.call}: ${result.text}`);
  return result.text;
}

/**
 * @param {string} rule
 * @param {Call} call
 */
async function denied(rule, ...call) {
  const before = snapshot(top);
  const result = await run(...call);
  assert.ok(result.isError && result.text.includes(`rule ${rule}, decision `), `${result.call}: ${result.text}`);
  assert.deepEqual(snapshot(top), before, result.call);
}

/**
 * @param {Client} client
 * @param {string} spelling
 * @param {string} file where the write must land
 */
async function lands(client, spelling, file) {
  await allowed(client, "write_file", { path: spelling, content: spelling });
  assert.equal(fs.readFileSync(file, "utf8"), spelling);
  assert.equal(await allowed(client, "read_text_file", { path: spelling }), spelling);
}

const client = await connect([A, B]);

test("allowed writes land, by every spelling", async () => {
  for (const [spelling, file] of Object.entries({
    "note.txt": "note.txt",
    "./note.txt": "note.txt",
    [`${A}/note.txt`]: "note.txt",
    "onlyb.txt": "onlyb.txt",
    "../A/note.txt": "note.txt",
    "note.txt/": "note.txt",
    "newdir/": "newdir",
    "proj//./note.txt": "proj/note.txt",
    "nope/../note.txt": "note.txt",
    "link/../note.txt": "note.txt",
    "notes/new.txt": "proj/private-notes/new.txt",
    "~/h.txt": "home/h.txt",
    "~someone": "~someone",
    $HOME: "$HOME",
    "a%20b": "a%20b",
    "*": "*",
    "proj\\private\\a.txt": "proj\\private\\a.txt",
    '"quoted"': '"quoted"',
    " lead": " lead",
    "trail ": "trail ",
    "NOTE.TXT": "NOTE.TXT",
    [`${nfd}-menu/new.txt`]: `${nfc}-menu/new.txt`,
    ".env.example": ".env.example",
  })) {
    await lands(client, spelling, `${A}/${file}`);
  }
  for (const folder of ["", ".", "~"]) {
    await allowed(client, "list_directory", { path: folder });
  }
  await allowed(client, "create_directory", { path: "notes/x/y/z" });
  assert.ok(fs.existsSync(`${A}/proj/private-notes/x/y/z`));
});

test("denied calls leave the disk untouched, by every spelling", async () => {
  for (const [rule, spellings] of Object.entries({
    "path.forbidden": [
      "proj/private/a.txt", "./proj/private/plan.txt", `${A}/proj/private/a.txt`, "../A/proj/private/a.txt", "../B/../A/proj/private/a.txt",
      "proj/private/a.txt/", "proj//private//a.txt", "proj/./private/./a.txt", "proj/private", "proj/private/",
      "nope/../proj/private/a.txt", "link/../proj/private/a.txt", "link/plan.txt", "link/new.txt", "link/x/y/z", "flink", "dangling",
      `${top}/alias/proj/private/a.txt`, "~/secrets/a.txt", "~/../proj/private/a.txt", `${nfc}/a.txt`, `${nfd}/a.txt`, "proj/.env",
    ],
    "path.outside": ["../B/onlyb.txt", `${B}/new.txt`, "out/new.txt", "~/../../B/new.txt"],
    "path.unresolved": ["C:\\x\\a.txt", "note.txt\0"],
  })) {
    for (const spelling of spellings) {
      await denied(rule, client, "write_file", { path: spelling, content: "no" });
      await denied(rule, client, "edit_file", { path: spelling, edits: [{ oldText: "content", newText: "no" }] });
      await denied(rule, client, "create_directory", { path: spelling });
      await denied(rule, client, "move_file", { source: "loose/one.txt", destination: spelling });
      await denied(rule, client, "read_multiple_files", { paths: ["proj/readme.txt", spelling] });
    }
  }
  await denied("path.read_only", client, "write_file", { path: "ref/book.txt", content: "no" });
  await denied("path.protected", client, "write_file", { path: "rules.yaml", content: "default: allow" });
  await denied("args.ambiguous", client, "write_file", { path: "a.txt", Path: "flink", content: "no" });
  assert.equal(await allowed(client, "read_text_file", { path: "ref/book.txt" }), "content of A/ref/book.txt");
});

test("what only looks like an absolute path stays below the root", async () => {
  const forbidden = `${A}/proj/private/made`;
  for (const spelling of [`file://${forbidden}`, ` ${forbidden}`, `"${forbidden}"`, `'${forbidden}'`]) {
    await allowed(client, "create_directory", { path: spelling });
    assert.ok(fs.existsSync(path.join(A, spelling)) && !fs.existsSync(forbidden), spelling);
  }
});

// The server strips these from the ends of an absolute path, or takes them as they stand.
test("marks after a forbidden name do not reach it", async () => {
  const before = snapshot(`${A}/proj/private`);
  for (const mark of [" ", "\t", "\n", "\u00a0", '"', "'", "\\"]) {
    await run(client, "write_file", { path: `flink${mark}`, content: "no" });
    await run(client, "write_file", { path: `proj/.env${mark}`, content: "no" });
    assert.doesNotMatch((await run(client, "list_directory", { path: `proj/private${mark}` })).text, /plan\.txt/);
  }
  await run(client, "write_file", { path: "missing/x.txt", content: "no" });
  assert.deepEqual(snapshot(`${A}/proj/private`), before);
  assert.ok(!fs.existsSync(`${A}/proj/.env`) && !fs.existsSync(`${A}/missing`));
});

test("a move counts for all that is below", async () => {
  for (const source of ["proj", "flink", "link"]) {
    await denied("path.forbidden", client, "move_file", { source, destination: "moved" });
  }
  await allowed(client, "move_file", { source: "loose", destination: "moved" });
  assert.ok(fs.existsSync(`${A}/moved/one.txt`));
});

test("a disabled tool does not exist", async () => {
  const names = (await client.listTools()).tools.map((tool) => tool.name);
  assert.ok(names.length === 14 && names.includes("interlock_request_tool") && !names.includes("read_media_file"), names.join());
  await assert.rejects(run(client, "read_media_file", { path: "proj/readme.txt" }), { code: -32602 });
});

test("relative paths start from the server's first folder", async () => {
  await denied("path.outside", await connect([B, A]), "write_file", { path: "note.txt", content: "no" });
  const linked = await connect([`${top}/alias`]);
  await lands(linked, "linked.txt", `${A}/linked.txt`);
  await denied("path.forbidden", linked, "write_file", { path: "proj/private/a.txt", content: "no" });
});

test("relative paths follow the client's roots", async () => {
  let root = `${A}/proj`;
  const rooted = await connect([A], () => root);
  await lands(rooted, "rooted.txt", `${A}/proj/rooted.txt`);
  await denied("path.forbidden", rooted, "write_file", { path: "private/a.txt", content: "no" });
  root = `${A}/proj/private`;
  await rooted.sendRootsListChanged();
  await denied("path.forbidden", rooted, "read_text_file", { path: "plan.txt" });
});
