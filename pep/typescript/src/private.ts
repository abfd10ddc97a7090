/** Starts a decision point for this process alone. */
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { Socket } from "node:net";
import { createInterface } from "node:readline";

const KEPT_LOG = 4096;

/** `interlock serve --private`, which ends when its input does, and so also when this process is killed. */
export class PrivatePoint {
  readonly address: Promise<string>;
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #ended: Promise<void>;

  constructor(policy: string, program: string, state: string | undefined) {
    if (!policy.includes("://") && !existsSync(policy)) {
      throw new TypeError(`"${policy}" is neither a policy's path, nor HOST:PORT, nor unix:///PATH`);
    }
    const args = ["serve", "--private", "--log-level=warn", `--policy=${policy}`];
    if (state !== undefined) args.push(`--state=${state}`);
    // Detached, it outlasts a Ctrl-C that this process handles.
    const child = spawn(program, args, { detached: true, windowsHide: true });
    this.#child = child;
    this.#ended = new Promise((resolve) => child.once("close", () => resolve()));
    let log = "";
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      log = (log + text).slice(-KEPT_LOG);
      process.stderr.write(text);
    });
    child.stdin.on("error", () => {}); // it has ended already
    this.address = new Promise((resolve, reject) => {
      child.once("error", (error) => reject(new Error(`cannot run "${program}": put it on PATH, or set program (${error.message})`)));
      child.once("close", () => reject(new Error(`the decision point for ${policy} did not start: ${log.trim()}`)));
      createInterface(child.stdout).once("line", (address) => {
        this.#keepAlive("unref");
        resolve(address);
      });
    });
  }

  /** Resolves once the audit log is written. */
  async close(): Promise<void> {
    await this.address.catch(() => {});
    this.#keepAlive("ref");
    this.#child.stdin.end();
    await this.#ended;
  }

  #keepAlive(how: "ref" | "unref"): void {
    this.#child[how]();
    for (const pipe of this.#child.stdio) if (pipe instanceof Socket) pipe[how]();
  }
}
