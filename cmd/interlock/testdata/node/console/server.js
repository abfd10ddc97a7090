// An MCP server whose tools only say that they ran, or the words in `says`. One has markup for a name.
import readline from "node:readline";

const [markup = "", description = ""] = process.argv.slice(2);
const tools = ["lookup", "deploy", "wipe", markup].map((name) => ({ name, description: name === "lookup" ? description : "", inputSchema: { type: "object" } }));

for await (const line of readline.createInterface(process.stdin)) {
  const { id, method, params } = JSON.parse(line);
  /** @type {Record<string, object>} */
  const results = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: { listChanged: true } }, serverInfo: { name: "echo", version: "1" } },
    "tools/list": { tools },
    "tools/call": { content: [{ type: "text", text: params?.arguments?.says?.join(" ") ?? `ran ${params?.name}` }], isError: params?.arguments?.fails },
  };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: results[method] ?? {} }));
}
