/** The shop as an MCP server. The agreement suite runs `server.ts POLICY STATE ROOT` on stdio. */
import { once } from "node:events";

import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import * as types from "@modelcontextprotocol/sdk/types.js";

import { Guard } from "../src/index.ts";
import { protect } from "../src/mcp.ts";
import { OWNER, Shop, TOOLS } from "./shop.ts";

export function shopServer(shop: Shop, guard: Guard): Server {
  const server = new Server({ name: "shop", version: "1" }, { capabilities: { tools: {}, resources: {}, prompts: {} } });
  protect(server, guard);
  server.setRequestHandler(types.ListToolsRequestSchema, () => ({
    tools: TOOLS.map((name) => ({ name, inputSchema: { type: "object" as const } })),
  }));
  server.setRequestHandler(types.CallToolRequestSchema, async ({ params: { arguments: args = {} } }, { signal }) => {
    if (args.do === "hang" && !signal.aborted) await once(signal, "abort");
    signal.throwIfAborted();
    return { content: [{ type: "text", text: shop.run(args) }], isError: args.do === "fail" };
  });
  server.setRequestHandler(types.ReadResourceRequestSchema, ({ params: { uri } }) => {
    if (uri === "file:///srv/docs/absent") throw new Error(`absent, ask ${OWNER}`);
    return { contents: [{ uri, text: `${uri} by ${OWNER}` }] };
  });
  server.setRequestHandler(types.GetPromptRequestSchema, ({ params }) => ({ description: params.arguments?.say, messages: [] }));
  return server;
}

if (import.meta.filename === process.argv[1]) {
  const [policy = "", state, root] = process.argv.slice(2);
  const guard = new Guard(policy, { state, root, server: "shop", principal: { id: "agent-1", roles: ["dev"] } });
  await shopServer(new Shop(), guard).connect(new StdioServerTransport());
  await once(process.stdin, "end");
  await guard.close();
}
