// Interlock's guard. `interlock install` wrote this, and `interlock install --undo` removes it.
import { spawn } from "node:child_process";

const command = ["interlock"];

/**
 * @typedef {object} Answer
 * @property {"allow" | "ask" | "deny"} [decision]
 * @property {string} [reason]
 * @property {Record<string, unknown>} [input]
 * @property {string} [output]
 * @property {unknown[]} [content]
 */

/**
 * Gives the hook an event. Anything but a clean answer is an error.
 * @param {object} event
 * @returns {Promise<Answer>}
 */
export async function run(event) {
  const [program = "", ...args] = command;
  const child = spawn(program, args, { timeout: 60_000, killSignal: "SIGKILL" });
  let out = "";
  let errors = "";
  child.stdout.setEncoding("utf8").on("data", (text) => (out += text));
  child.stderr.setEncoding("utf8").on("data", (text) => (errors += text));
  child.stdin.on("error", () => {}); // the status tells
  child.stdin.end(JSON.stringify(event));
  const status = await new Promise((resolve) => child.on("close", resolve).on("error", resolve));
  if (status !== 0) {
    throw new Error(`Interlock failed, so this is blocked. Tell the user to run: interlock doctor\n${errors}`.trim());
  }
  return out.trim() === "" ? {} : JSON.parse(out);
}

/**
 * Gives the hook a tool's output, and withholds that if the hook fails.
 * @param {object} event
 * @returns {Promise<Answer>}
 */
export async function runAfter(event) {
  try {
    return await run(event);
  } catch (error) {
    return { output: String(error), content: [{ type: "text", text: String(error) }] };
  }
}
