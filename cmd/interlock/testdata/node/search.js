// Listings and searches of a folder that holds forbidden ones, through the proxy,
// against the real filesystem server. The argument names the engine.
import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

import { inherited } from "./env.js";

const server = fileURLToPath(import.meta.resolve("@modelcontextprotocol/server-filesystem/dist/index.js"));
const top = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "interlock-")));

// Each of these has a name that means something else as a glob, or in another Unicode form.
const odd = ["[id]", "{a,b}", "!no", "#1", "+(x)", "a\\b", "a*", " a ", "two\nlines", "cafe\u0301", "机密 😀"];
const hidden = ["private/SECRET", "private/.dot/deep/SECRET", "src/SECRET.pem", ...odd.map((name) => `${name}/keys/SECRET`)];
const shown = ["open-1", "private-notes/open-2", "src/private/open-3", ...odd.map((name, i) => `${name}/open-odd-${i}.txt`)];
for (const file of [...hidden, ...shown]) {
  fs.mkdirSync(path.dirname(`${top}/proj/${file}`), { recursive: true });
  fs.writeFileSync(`${top}/proj/${file}`, "");
}
fs.symlinkSync("proj", `${top}/alias`);
fs.symlinkSync("../private", `${top}/proj/src/link`);
fs.writeFileSync(`${top}/rules.yaml`, `
allowed_dirs: [.]
forbidden_dirs: [proj/private, "**/keys", "**/*.pem"]
describe_rules: true
`);

/** @param {string[]} command */
async function connect([command = "", ...args]) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ command, args, env: { ...inherited }, stderr: "ignore" }));
  return { client, tools: (await client.listTools()).tools };
}

const direct = await connect([process.execPath, server, top]);
const guarded = await connect(["interlock", "proxy", "--engine", process.argv[2] ?? "compiled", "--policy", `${top}/rules.yaml`, "--", process.execPath, server, top]);
after(async () => {
  await Promise.all([direct.client.close(), guarded.client.close()]);
  fs.rmSync(top, { recursive: true });
});

/** @type {(through: typeof direct, name: string, args: Record<string, unknown>) => Promise<string>} */
const call = async (through, name, args) => JSON.stringify(await through.client.callTool({ name, arguments: args }));

test("a search of a parent shows all but what is forbidden", async () => {
  for (const folder of [top, "proj", "alias", "proj/src/.."]) {
    for (const [tool, more] of Object.entries({ directory_tree: {}, search_files: { pattern: "**/*" } })) {
      const args = { path: folder, ...more };
      assert.match(await call(direct, tool, { ...args, path: path.resolve(top, folder) }), /SECRET/);
      const result = await call(guarded, tool, args);
      assert.doesNotMatch(result, /SECRET|\.dot/);
      for (const file of shown) {
        assert.ok(result.includes(path.basename(file)), `${tool} of ${folder} lacks ${file}: ${result}`);
      }
    }
  }
});

test("a pattern that aims inside finds nothing", async () => {
  for (const pattern of ["private/*", "**/SECRET*", "src/link/*", "*/keys/*"]) {
    assert.match(await call(guarded, "search_files", { path: "proj", pattern }), /No matches found/);
  }
  assert.match(await call(guarded, "directory_tree", { path: "proj/src/link" }), /rule path\.forbidden/);
});

test("the agent's own exclusions still apply", async () => {
  const result = await call(guarded, "directory_tree", { path: "proj", excludePatterns: ["private-notes"] });
  assert.doesNotMatch(result, /SECRET|open-2/);
  assert.match(result, /open-3/);
});

test("a flat listing shows a forbidden folder's name, and nothing of its content", async () => {
  for (const tool of ["list_directory", "list_directory_with_sizes"]) {
    const before = await call(guarded, tool, { path: "proj" });
    assert.match(before, /\[DIR\] private\b(?!-)/);
    fs.writeFileSync(`${top}/proj/private/SECRET-${tool}`, "x".repeat(5000));
    assert.equal(await call(guarded, tool, { path: "proj" }), before);
  }
});

test("the server's schema is enforced, with advice", async () => {
  assert.match(await call(guarded, "list_directory_with_sizes", { path: "proj", sortBy: "date" }), /rule args\.schema.*sortBy must be one of 'name', 'size'/);
});

test("a description gains its rules, and nothing else changes", () => {
  const [before, now] = [direct, guarded].map(({ tools }) => tools.find((tool) => tool.name === "read_text_file"));
  assert.deepEqual(now, { ...before, description: `${before?.description}\n\nPolicy: paths must be in the allowed folders.` });
});
