// A gRPC client made from the proto file. The argument is the PDP's address.
import { promisify } from "node:util";

import grpc from "@grpc/grpc-js";
import loader from "@grpc/proto-loader";

/** @typedef {import("./generated/decision.js").ProtoGrpcType} Proto */

const definition = loader.loadSync("../../../../proto/interlock/v1/decision.proto");
const proto = /** @type {Proto} */ (/** @type {unknown} */ (grpc.loadPackageDefinition(definition)));
const pdp = new proto.interlock.v1.DecisionService(process.argv[2] ?? "", grpc.credentials.createInsecure());

const calls = ["notes.txt", ".env"].map((path) => ({ tool: "read_file", argsJson: JSON.stringify({ path }) }));
for (const call of calls) {
  const decision = await promisify(pdp.decide.bind(pdp))(call);
  console.log(decision?.effect, decision?.rule);
}

const stream = pdp.decideStream();
calls.forEach((call) => stream.write(call));
stream.end();
for await (const decision of stream) {
  console.log("stream:", decision.effect, decision.rule);
}
pdp.close();
