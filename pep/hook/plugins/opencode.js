import { run, runAfter } from "./run.js";

/** @param {{directory: string}} host */
export const Interlock = async ({ directory }) => {
  /** @type {string[] | undefined} */
  let servers;
  return {
    /** @param {{mcp?: object}} config */
    config: async (config) => {
      servers = Object.keys(config.mcp ?? {});
    },
    /**
     * @param {object} input
     * @param {{args: Record<string, unknown>}} output
     */
    "tool.execute.before": async (input, output) => {
      const answer = await run({ on: "before", directory, servers, input, output });
      if (answer.decision && answer.decision !== "allow") {
        throw new Error(answer.reason);
      }
      Object.assign(output.args, answer.input); // the host keeps the object that it gave
    },
    /**
     * @param {object} input
     * @param {object} output
     */
    "tool.execute.after": async (input, output) => {
      Object.assign(output, await runAfter({ on: "after", directory, servers, input, output }));
    },
  };
};
