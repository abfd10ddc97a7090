// The Interlock processes that the console's tests start.
import { spawn } from "node:child_process";
import { once } from "node:events";
import readline from "node:readline";
import { fileURLToPath } from "node:url";

import { inherited } from "../env.js";

/** @type {Set<() => Promise<unknown>>} */
const running = new Set();

export const clientSecret = "a-secret-of-the-console";

export const stopAll = () => Promise.all([...running].map((stop) => stop()));

/** @param {string[]} args @param {Record<string, string>} [env] */
export function start(args, env, program = "interlock") {
  const child = spawn(program, args, { env: { PATH: process.env.PATH, ...inherited, INTERLOCK_CONSOLE_SECRET: clientSecret, ...env } });
  const ended = once(child, "close");
  const output = { stdout: "", stderr: "" };
  child.stdout.on("data", (chunk) => (output.stdout += chunk));
  child.stderr.on("data", (chunk) => (output.stderr += chunk));
  const stop = async (/** @type {NodeJS.Signals | undefined} */ signal = undefined) => {
    running.delete(stop);
    child.kill(signal);
    return (await ended)[0];
  };
  running.add(stop);
  return { child, ended, output, stop };
}

/** Runs a command to its end, and returns its output. @param {string[]} args @param {string} [input] @param {Record<string, string>} [env] */
export async function run(args, input = "", env) {
  const { child, ended, output } = start(args, env);
  child.stdin.on("error", () => {}).end(input); // it may read none
  await ended;
  return output.stdout + output.stderr;
}

/** Hands Claude Code's hook a call, and returns its answer. @param {string[]} flags @param {string} cwd @param {string} tool @param {object} input */
export function hook(flags, cwd, tool, input) {
  const event = { hook_event_name: "PreToolUse", session_id: "coding", cwd, tool_name: tool, tool_input: input };
  return run(["hook", "claude-code", ...flags], JSON.stringify(event), { CLAUDE_PROJECT_DIR: cwd, HOME: `${cwd}/../home` });
}

export const filesystemServer = fileURLToPath(import.meta.resolve("@modelcontextprotocol/server-filesystem/dist/index.js"));

/** Starts a server, and returns once its output has a URL. @param {RegExp} pattern with the URL as its group @param {string[]} args */
export async function server(pattern, ...args) {
  const { child, ended, output, stop } = start(args);
  /** @type {string} */
  const url = await new Promise((resolve, reject) => {
    const look = () => [output.stdout, output.stderr].forEach((text) => text.replace(pattern, (_, found) => (resolve(found), "")));
    child.stdout.on("data", look);
    child.stderr.on("data", look);
    ended.then(() => reject(new Error(output.stderr)));
  });
  return { url, output, stop };
}

/** Starts a proxy, by default of server.js, and is its client. @param {string[]} flags @param {string[]} serverArgs */
export async function agent(flags, serverArgs, script = fileURLToPath(import.meta.resolve("./server.js"))) {
  const { child, stop } = start(["proxy", ...flags, "--", process.execPath, script, ...serverArgs]);
  /** @type {((line: string) => void)[]} */
  const waiting = [];
  readline.createInterface(child.stdout).on("line", (line) => waiting[JSON.parse(line).id]?.(line));
  /** Parameters and answers are text, so that nothing rounds a number. @type {(method: string, params: string) => Promise<string>} */
  const request = (method, params) => new Promise((resolve) => {
    child.stdin.write(`{"jsonrpc":"2.0","id":${waiting.push(resolve) - 1},"method":"${method}","params":${params}}\n`);
  });
  await request("initialize", '{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}');
  child.stdin.write('{"jsonrpc":"2.0","method":"notifications/initialized"}\n');
  return {
    stop,
    list: () => request("tools/list", "{}"),
    /** @param {string} name @param {object | string} args */
    call: (name, args = {}) => request("tools/call", `{"name":${JSON.stringify(name)},"arguments":${typeof args === "string" ? args : JSON.stringify(args)}}`),
  };
}
