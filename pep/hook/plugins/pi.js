import { run, runAfter } from "./run.js";

/**
 * @typedef {object} Context
 * @property {string} cwd
 * @property {boolean} hasUI
 * @property {{getSessionId(): string}} sessionManager
 * @property {{confirm(title: string, message: string): Promise<boolean>}} ui
 * @typedef {{toolName: string, input: Record<string, unknown>}} ToolEvent
 */

/**
 * @param {ToolEvent} event
 * @param {Context} ctx
 */
const withContext = (event, ctx) => ({ ...event, cwd: ctx.cwd, hasUI: ctx.hasUI, session: ctx.sessionManager.getSessionId() });

/** @param {{on(name: string, handle: (event: ToolEvent, ctx: Context) => Promise<object | undefined>): void}} pi */
export default function (pi) {
  pi.on("tool_call", async (event, ctx) => {
    const answer = await run(withContext(event, ctx));
    Object.assign(event.input, answer.input);
    if (answer.decision === "deny") {
      return { block: true, reason: answer.reason };
    }
    if (answer.decision === "ask" && !(await ctx.ui.confirm(`${event.toolName} ${JSON.stringify(event.input)}`, answer.reason ?? ""))) {
      return { block: true, reason: "The user said no." };
    }
  });
  pi.on("tool_result", async (event, ctx) => {
    const { content } = await runAfter(withContext(event, ctx));
    return content && { content };
  });
}
