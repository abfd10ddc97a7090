/** The typed client of the decision API. */
import { create, type DescMessage, type DescMethod, fromBinary, toBinary } from "@bufbuild/protobuf";
import type { MessageInitShape, MessageShape } from "@bufbuild/protobuf";
import grpc from "@grpc/grpc-js";

import { openChannel, type TlsFiles } from "./channel.ts";
import { DecisionService } from "./generated/interlock/v1/decision_pb.ts";
import { isObject } from "./json.ts";

export const DEFAULT_TIMEOUT_MS = 3000;

export interface ClientOptions extends TlsFiles {
  /** A bearer token. */
  token?: string;
}

export interface CallOptions {
  timeoutMs?: number;
  signal?: AbortSignal;
}

type Methods = typeof DecisionService.method;
export type Request<Name extends keyof Methods> = MessageInitShape<Methods[Name]["input"]>;
export type Response<Name extends keyof Methods> = MessageShape<Methods[Name]["output"]>;

/**
 * A decision point in another process. Its methods are those of decision.proto, and reject with gRPC's errors.
 * A field that the API does not have is an error too. It connects on first use.
 */
export class Client {
  readonly #channel: grpc.Client;
  readonly #metadata = new grpc.Metadata();

  constructor(address: string, { token, ...files }: ClientOptions = {}) {
    if (token !== undefined) {
      if (!/^[!-~]+$/.test(token)) throw new TypeError("the token must be one word of ASCII characters");
      this.#metadata.set("authorization", `Bearer ${token}`);
    }
    this.#channel = openChannel(address, files);
  }

  decide(request: Request<"decide">, options?: CallOptions): Promise<Response<"decide">> {
    return this.#call(DecisionService.method.decide, request, options);
  }

  filterTools(request: Request<"filterTools">, options?: CallOptions): Promise<Response<"filterTools">> {
    return this.#call(DecisionService.method.filterTools, request, options);
  }

  awaitApproval(request: Request<"awaitApproval">, options?: CallOptions): Promise<Response<"awaitApproval">> {
    return this.#call(DecisionService.method.awaitApproval, request, options);
  }

  answerPrompt(request: Request<"answerPrompt">, options?: CallOptions): Promise<Response<"answerPrompt">> {
    return this.#call(DecisionService.method.answerPrompt, request, options);
  }

  reportOutcome(request: Request<"reportOutcome">, options?: CallOptions): Promise<Response<"reportOutcome">> {
    return this.#call(DecisionService.method.reportOutcome, request, options);
  }

  /** Yields at once, and each time that `filterTools` may answer differently. */
  async *watchTools(request: Request<"watchTools">): AsyncGenerator<Response<"watchTools">> {
    const method = DecisionService.method.watchTools;
    const read = (bytes: Buffer) => fromBinary(method.output, bytes);
    const sent = serialize(method.input, request);
    const stream = this.#channel.makeServerStreamRequest(pathOf(method), asIs, read, sent, this.#metadata);
    try {
      yield* stream;
    } finally {
      stream.on("error", () => {}); // it reports its own cancellation
      stream.cancel();
    }
  }

  close(): void {
    this.#channel.close();
  }

  #call<In extends DescMessage, Out extends DescMessage>(
    method: DescMethod & { input: In; output: Out },
    request: MessageInitShape<In>,
    { timeoutMs = DEFAULT_TIMEOUT_MS, signal }: CallOptions = {},
  ): Promise<MessageShape<Out>> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const read = (bytes: Buffer) => fromBinary<Out>(method.output, bytes);
      const sent = serialize<In>(method.input, request);
      const options = { deadline: Date.now() + timeoutMs };
      const cancel = () => call.cancel();
      const call = this.#channel.makeUnaryRequest(pathOf(method), asIs, read, sent, this.#metadata, options, (error, response) => {
        signal?.removeEventListener("abort", cancel);
        if (response === undefined) reject(error);
        else resolve(response);
      });
      signal?.addEventListener("abort", cancel);
    });
  }
}

function asIs(bytes: Buffer): Buffer {
  return bytes;
}

function pathOf(method: DescMethod): string {
  return `/${method.parent.typeName}/${method.name}`;
}

function serialize<In extends DescMessage>(schema: In, request: MessageInitShape<In>): Buffer {
  checkFields(schema, request);
  const bytes = toBinary(schema, create(schema, request));
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

/** The library would drop an unknown field, such as `args_json`, and the call would be decided without it. */
function checkFields(schema: DescMessage, message: unknown): void {
  if (!isObject(message)) throw new TypeError(`a ${schema.name} must be an object`);
  if (schema.typeName === "google.protobuf.Struct") return;
  for (const [name, value] of Object.entries(message)) {
    if (value === undefined || name.startsWith("$")) continue;
    const field = schema.field[name];
    if (field === undefined) throw new TypeError(`a ${schema.name} has no field "${name}"`);
    if (field.fieldKind === "list" && !Array.isArray(value)) throw new TypeError(`${schema.name}.${name} must be an array`);
    if (field.message === undefined) continue;
    for (const part of field.fieldKind === "list" && Array.isArray(value) ? value : [value]) checkFields(field.message, part);
  }
}
