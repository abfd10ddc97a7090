import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import { generateText, tool } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { z } from "zod";

const model = new MockLanguageModelV4({
  doGenerate: {
    content: ["notes.txt", ".env"].map((path) => ({ type: "tool-call", toolCallId: path, toolName: "read_file", input: JSON.stringify({ path }) })),
    finishReason: { unified: "tool-calls", raw: undefined },
    usage: { inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 }, outputTokens: { total: 0, text: 0, reasoning: 0 } },
    warnings: [],
  },
});
const prompt = "go";
const tools = { read_file: tool({ inputSchema: z.object({ path: z.string() }), execute: ({ path }) => readFileSync(path, "utf8") }) };

// EXAMPLE

assert.deepEqual(result.toolResults.map(({ output }) => output), ["notes\n"]);
console.log(JSON.stringify(result.responseMessages));
