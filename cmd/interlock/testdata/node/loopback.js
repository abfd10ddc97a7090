// Loaded before the conformance suite, whose mock servers would listen on every interface.
import { Server } from "node:net";

const listen = Server.prototype.listen;

/** @type {(this: Server, ...args: any[]) => Server} */
Server.prototype.listen = function (...args) {
  // With a host, listen would look it up first, and the suite reads the port at once.
  if (args.length === 1 && args[0] === 0) {
    Reflect.apply(Reflect.get(this, "_listen2"), this, ["127.0.0.1", 0, 4]);
    return this;
  }
  return Reflect.apply(listen, this, args);
};
