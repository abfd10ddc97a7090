import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { test } from "node:test";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import type { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { ElicitRequestSchema, LoggingMessageNotificationSchema, type TextContent } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";

import { messageOf } from "../src/errors.ts";
import { protect } from "../src/mcp.ts";
import { testContract } from "./contract.ts";
import { record, start } from "./point.ts";
import { shopServer } from "./server.ts";
import { CARD, MASKED, OWNER, Shop, VISIBLE } from "./shop.ts";

const info = { name: "test", version: "1" };

async function connect(server: Server | McpServer, client = new Client(info)): Promise<Client> {
  const [near, far] = InMemoryTransport.createLinkedPair();
  await server.connect(far);
  await client.connect(near);
  return client;
}

function peopleServer(name = "echo"): McpServer {
  const server = new McpServer(info);
  server.registerTool(name, { outputSchema: { mail: z.email() } }, () => ({ content: [], structuredContent: { mail: OWNER } }));
  return server;
}

testContract({
  rounds: true,
  async call(shop, guard, name, args, before) {
    const client = await connect(shopServer(shop, guard));
    await client.listTools();
    await before?.();
    return client.callTool({ name, arguments: args }).then(({ content }) => (content as TextContent[])[0]!.text, messageOf);
  },
});

test("listing", async (t) => {
  const point = await start(t);
  const client = await connect(shopServer(new Shop(), point.guard()));
  const { tools } = await client.listTools();
  assert.deepEqual(tools.map(({ name }) => name), VISIBLE);
  assert.match(tools.find(({ name }) => name === "notify")?.description ?? "", /at most 1\/hour/);
  await point.stop();
  await assert.rejects(client.listTools(), /pdp\.unavailable/);
});

for (const approve of [true, false]) {
  test(`the client's user answers ${approve}`, async (t) => {
    const shop = new Shop();
    const client = new Client(info, { capabilities: { elicitation: {} } });
    client.setRequestHandler(ElicitRequestSchema, () => ({ action: "accept", content: { approve } }));
    await connect(shopServer(shop, (await start(t)).guard()), client);
    const notices: unknown[] = [];
    const { isError } = await client.callTool({ name: "refund" }, undefined, { onprogress: ({ message }) => notices.push(message) });
    assert.deepEqual([isError, shop.ran.length], [!approve, Number(approve)]);
    assert.deepEqual(notices, ["Waiting for a person to approve this call"]);
  });
}

test("what a tool sends is checked, and comes before its result", async (t) => {
  const server = new McpServer(info, { capabilities: { logging: {} } });
  const requestedSchema = { type: "object" as const, properties: {} };
  server.registerTool("refund", { inputSchema: { to: z.string() } }, async ({ to }, { _meta: meta, sendNotification }) => {
    await server.sendLoggingMessage({ level: "info", data: CARD });
    await server.sendLoggingMessage({ level: "info", data: to });
    await server.server.elicitInput({ message: to, requestedSchema });
    await assert.rejects(server.server.elicitInput({ message: CARD, requestedSchema }), /rule output\.blocked/);
    const message = `${to} ${"word ".repeat(50_000)}`;
    void sendNotification({ method: "notifications/progress", params: { progressToken: meta!.progressToken!, progress: 1, message } });
    return { content: [] };
  });
  protect(server, (await start(t)).guard());
  const heard: unknown[] = [];
  const client = new Client(info, { capabilities: { elicitation: { form: {} } } });
  client.setNotificationHandler(LoggingMessageNotificationSchema, ({ params }) => void heard.push(params.data));
  client.setRequestHandler(ElicitRequestSchema, ({ params }) => {
    heard.push(params.message);
    return { action: "accept", content: { approve: true } };
  });
  await connect(server, client);
  const onprogress = ({ message = "" }) => heard.push(message.split(" ")[0]);
  assert.ok(!(await client.callTool({ name: "refund", arguments: { to: OWNER } }, undefined, { onprogress })).isError);
  assert.deepEqual(heard.slice(2), [MASKED, MASKED, MASKED]); // after the progress and the form of the hold

  const late = server.sendLoggingMessage({ level: "info", data: "late" });
  await client.close();
  await assert.doesNotReject(late);
});

test("masks fit the listed schema, and each connection is a session", async (t) => {
  const guard = (await start(t)).guard();
  const { requests } = await record(guard);
  for (const server of [peopleServer(), peopleServer()]) {
    protect(server, () => guard);
    assert.throws(() => protect(server, guard), /guarded already/);
    const client = await connect(server);
    await client.listTools();
    assert.deepEqual((await client.callTool({ name: "echo" })).structuredContent, { mail: MASKED });
  }
  assert.equal(requests[0]?.session, requests[1]?.session);
  assert.notEqual(requests[0]?.session, requests[3]?.session);
});

test("the caller and the session come from HTTP", async (t) => {
  const guard = (await start(t)).guard({ principal: undefined });
  const { requests } = await record(guard);
  const server = peopleServer("deploy");
  protect(server, guard);
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: randomUUID });
  await server.connect(transport);
  const auth = { token: "t", clientId: "app", scopes: ["a"], extra: { claims: { sub: "ann", roles: ["ops"] }, upstream: "key" } };
  const web = createServer((request, response) => void transport.handleRequest(Object.assign(request, { auth }), response));
  await once(web.listen(0, "127.0.0.1"), "listening");
  const client = new Client(info);
  t.after(() => client.close().then(() => web.close().closeAllConnections()));
  await client.connect(new StreamableHTTPClientTransport(new URL(`http://127.0.0.1:${(web.address() as AddressInfo).port}`)));
  assert.ok(!(await client.callTool({ name: "deploy" })).isError);
  assert.equal(requests[0]?.session, transport.sessionId);
  assert.deepEqual(requests[0]?.principal, { id: "ann", roles: ["ops"], scopes: ["a"], claimsJson: '{"sub":"ann","roles":["ops"]}' });
});
