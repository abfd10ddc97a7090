// The real filesystem, memory and everything servers work as one, for the
// TypeScript client on each of its transports.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import readline from "node:readline";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";

import * as newer from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import * as types from "@modelcontextprotocol/sdk/types.js";

import { inherited } from "./env.js";

const top = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "interlock-")));
/** @type {(name: string, ...args: string[]) => {command: string, args: string[]}} */
const real = (name, ...args) => ({
  command: process.execPath,
  args: [fileURLToPath(import.meta.resolve(`@modelcontextprotocol/server-${name}/dist/index.js`)), ...args],
});
const token = "0123456789abcdef";
fs.mkdirSync(`${top}/work`);
fs.writeFileSync(`${top}/callers`, `agent-1 ${token} roles=dev\n`);
fs.writeFileSync(`${top}/mcp.json`, JSON.stringify({
  mcpServers: {
    files: real("filesystem", `${top}/work`),
    memory: { ...real("memory"), env: { MEMORY_FILE_PATH: `${top}/memory.jsonl` } },
    everything: real("everything", "stdio"),
    broken: { command: `${top}/absent` },
  },
}));
fs.writeFileSync(`${top}/rules.yaml`, `
allowed_dirs: [work]
admit: profiled
output: {mask: [email]}
tools:
  "everything/*": {mode: auto}
  memory/delete_entities: {enabled: false}
  files/write_file: {requires: {roles: [dev]}}
`);
const proxy = ["proxy", "--policy", `${top}/rules.yaml`, "--state", `${top}/state`, "--servers", `${top}/mcp.json`];

const listener = spawn("interlock", [...proxy, "--listen", "127.0.0.1:0", "--tokens", `${top}/callers`], { stdio: ["ignore", "ignore", "pipe"] });
const [first] = await once(readline.createInterface(listener.stderr), "line");
const url = new URL("/mcp", String(first).split("url=")[1]);
const requestInit = { headers: { Authorization: `Bearer ${token}` } };
after(async () => {
  listener.kill();
  assert.deepEqual(await once(listener, "exit"), [0, null]);
  fs.rmSync(top, { recursive: true });
});

const transports = {
  stdio: () => new StdioClientTransport({ command: "interlock", args: [...proxy, "--role", "dev"], env: { ...inherited }, stderr: "ignore" }),
  http: () => new StreamableHTTPClientTransport(url, { requestInit }),
  sse: () => new SSEClientTransport(new URL("/sse", url), { requestInit }),
};

for (const [side, transport] of Object.entries(transports)) {
  test(side, async (t) => {
    const client = new Client({ name: "test", version: "1" }, { capabilities: { sampling: {}, elicitation: {}, roots: {}, tasks: {} } });
    client.setRequestHandler(types.ListRootsRequestSchema, () => ({ roots: [{ uri: `file://${top}/work` }] }));
    client.setRequestHandler(types.CreateMessageRequestSchema, () => ({ model: "m", role: "assistant", content: { type: "text", text: "sampled" } }));
    client.setRequestHandler(types.ElicitRequestSchema, () => ({ action: "decline" }));
    const updated = new Promise((resolve) => client.setNotificationHandler(types.ResourceUpdatedNotificationSchema, resolve));
    await client.connect(transport());
    t.after(() => client.close());
    /** @type {(name: string, args?: Record<string, unknown>, onprogress?: () => void) => Promise<string>} */
    const call = async (name, args = {}, onprogress) => JSON.stringify(await client.callTool({ name, arguments: args }, undefined, { onprogress }));

    const wanted = ["files__write_file", "memory__read_graph", "everything__trigger-sampling-request"];
    /** @type {string[]} */
    let names = [];
    while (!wanted.every((name) => names.includes(name))) { // a slow server joins late
      names = (await client.listTools()).tools.map((tool) => tool.name);
    }
    assert.ok(!names.includes("memory__delete_entities"));

    assert.doesNotMatch(await call("files__write_file", { path: side, content: "ops@example.com" }), /isError/);
    assert.equal(fs.readFileSync(`${top}/work/${side}`, "utf8"), "ops@example.com");
    assert.match(await call("files__read_text_file", { path: side }), /o\*\*\*\*@example.com/);
    assert.match(await call("files__read_text_file", { path: "../mcp.json" }), /path.forbidden/);
    await call("memory__create_entities", { entities: [{ name: side, entityType: "transport", observations: [] }] });
    assert.match(await call("memory__open_nodes", { names: [side] }), /transport/);

    assert.match(await call("everything__trigger-sampling-request", { prompt: "hi" }), /sampled/);
    assert.match(await call("everything__trigger-elicitation-request"), /declined/);
    assert.match(await call("everything__get-roots-list"), /work/);
    assert.doesNotMatch(await call("everything__get-env"), new RegExp(`INTERLOCK_|${token}`));
    let steps = 0;
    await call("everything__trigger-long-running-operation", { duration: 0.3, steps: 3 }, () => steps++);
    assert.ok(steps > 0);

    assert.ok((await client.listPrompts()).prompts.some((prompt) => prompt.name === "everything__args-prompt"));
    assert.match(JSON.stringify(await client.getPrompt({ name: "everything__args-prompt", arguments: { city: "Oslo" } })), /Oslo/);
    const uri = "demo://resource/dynamic/text/1";
    assert.match(JSON.stringify(await client.readResource({ uri })), /Resource 1/);
    await client.subscribeResource({ uri });
    await call("everything__toggle-subscriber-updates");
    assert.match(JSON.stringify(await updated), /dynamic\/text\/1/);
    await call("everything__toggle-subscriber-updates");

    const params = { name: "everything__simulate-research-query", arguments: { topic: "locks" }, task: {} };
    const { task } = await client.request({ method: "tools/call", params }, types.CreateTaskResultSchema);
    assert.deepEqual((await client.experimental.tasks.listTasks()).tasks.map((listed) => listed.taskId), [task.taskId]);
    if (side === "http") {
      assert.match(JSON.stringify(await client.experimental.tasks.getTaskResult(task.taskId, types.CallToolResultSchema)), /locks/);
    } else {
      assert.equal((await client.experimental.tasks.cancelTask(task.taskId)).status, "cancelled");
    }
  });
}

test("a client without a token is refused", async () => {
  await assert.rejects(new Client({ name: "test", version: "1" }).connect(new StreamableHTTPClientTransport(url)), { code: 401 });
});

test("a client that tries the newest revision first falls back", async () => {
  const client = new newer.Client({ name: "test", version: "1" }, { versionNegotiation: { mode: "auto" } });
  await client.connect(new newer.StreamableHTTPClientTransport(url, { requestInit }));
  assert.match(JSON.stringify(await client.callTool({ name: "everything__echo", arguments: { message: "hi" } })), /Echo: hi/);
  await client.close();
});
