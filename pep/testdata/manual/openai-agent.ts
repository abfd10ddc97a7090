import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import { Agent, run, setTracingDisabled, tool } from "@openai/agents";
import { assistantMessage, functionCall, ScriptedModel } from "@openai/agents/testing";
import { z } from "zod";

setTracingDisabled(true);
const calls = ["notes.txt", ".env"].map((path) => functionCall("read_file", { path }, { callId: path }));
const model = new ScriptedModel([calls, [assistantMessage("done")]]);
const parameters = z.object({ path: z.string() });
const tools = [tool({ name: "read_file", description: "", parameters, execute: ({ path }) => readFileSync(path, "utf8") })];

// EXAMPLE

const { newItems } = await run(agent, "go");
const [allowed, denied] = newItems.flatMap((item) => (item.type === "tool_call_output_item" ? [item.output] : []));
assert.equal(allowed, "notes\n");
console.log(denied);
