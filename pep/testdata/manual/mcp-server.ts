import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { z } from "zod";

const server = new McpServer({ name: "files", version: "1" });
server.registerTool("read_file", { inputSchema: { path: z.string() } }, ({ path }) => ({
  content: [{ type: "text", text: readFileSync(path, "utf8") }],
}));

// EXAMPLE

const client = new Client({ name: "agent", version: "1" });
const [near, far] = InMemoryTransport.createLinkedPair();
await server.connect(far);
await client.connect(near);
const read = async (path: string) => (await client.callTool({ name: "read_file", arguments: { path } })).content;
assert.deepEqual(await read("notes.txt"), [{ type: "text", text: "notes\n" }]);
console.log(await read(".env"));
