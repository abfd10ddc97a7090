/** Puts the notifications and requests that a server sends through the output gate. */
import type { Server } from "@modelcontextprotocol/sdk/server/index.js";

import { Refused } from "./errors.ts";

type Check = (params: object) => Promise<unknown>;

const own = new WeakSet<object>();

/** Marks what Interlock itself tells a client. A person must see the very call that they approve. */
export function asOwn<Message extends object>(message: Message): Message {
  own.add(message);
  return message;
}

/** What one server sends. A notification that is refused is dropped, and the sender of a request gets the error. */
export class Outbox {
  /** That of the latest call, since a message need not say which call it is about. */
  check: Check | undefined;
  /** Resolves when the notifications so far are out. */
  sent: Promise<unknown> = Promise.resolve();

  constructor(server: Server) {
    const notify = server.notification.bind(server);
    const request = server.request.bind(server);
    server.request = async (message, ...rest) => request(await this.#checked(message), ...rest);
    server.notification = (message, options) => {
      const { transport } = server; // the client may leave during the check
      const checked = this.#checked(message);
      const inTurn = Promise.allSettled([checked, this.sent]).then(() => checked);
      const send = (passed: typeof message) => (server.transport === transport ? notify(passed, options) : undefined);
      const sending = inTurn.then(send, ignoreRefusal);
      this.sent = sending.catch(() => {}); // its sender gets that
      return sending;
    };
  }

  async #checked<Message extends { params?: object }>(message: Message): Promise<Message> {
    if (this.check === undefined || message.params === undefined || own.has(message)) return message;
    return { ...message, params: await this.check(message.params) };
  }
}

function ignoreRefusal(error: unknown): void {
  if (!(error instanceof Refused)) throw error;
}
