/** Reads an address, and opens a gRPC channel to it. */
import { readFileSync } from "node:fs";
import { isIPv4 } from "node:net";

import grpc from "@grpc/grpc-js";

/** PEM files. TCP has TLS, unless the host is a loopback one and no file is given. */
export interface TlsFiles {
  ca?: string;
  cert?: string;
  key?: string;
}

const MAX_MESSAGE = 64 << 20;
const HOST_PORT = /^(\[[\da-f:.]+\]|[\w.-]+):\d{1,5}$/i;

const OPTIONS: grpc.ChannelOptions = {
  "grpc.max_receive_message_length": 2 * MAX_MESSAGE,
  "grpc.enable_http_proxy": 0,
  "grpc.enable_channelz": 0,
  "grpc.use_local_subchannel_pool": 1,
  "grpc.initial_reconnect_backoff_ms": 100,
  "grpc.max_reconnect_backoff_ms": 500,
};

const RETRIES = {
  maxAttempts: 5,
  initialBackoff: "0.01s",
  maxBackoff: "0.25s",
  backoffMultiplier: 3,
  retryableStatusCodes: ["UNAVAILABLE"],
};

const TCP_OPTIONS: grpc.ChannelOptions = {
  ...OPTIONS,
  "grpc.service_config_disable_resolution": 1,
  "grpc.service_config": JSON.stringify({
    loadBalancingConfig: [{ round_robin: {} }],
    methodConfig: [{ name: [{ service: "interlock.v1.DecisionService" }], retryPolicy: RETRIES }],
  }),
};

export function isAddress(text: string): boolean {
  return text.startsWith("unix:") || HOST_PORT.test(text);
}

export function openChannel(address: string, { ca, cert, key }: TlsFiles): grpc.Client {
  if (!isAddress(address)) {
    throw new TypeError(`the address "${address}" is neither HOST:PORT nor of the form unix:///path/to/socket`);
  }
  if ((cert === undefined) !== (key === undefined)) throw new TypeError("cert and key must be given together");
  const hasFiles = ca !== undefined || cert !== undefined;
  if (address.startsWith("unix:")) {
    if (hasFiles) throw new TypeError("a Unix socket takes no certificate or CA");
    return new grpc.Client(address, grpc.credentials.createInsecure(), OPTIONS);
  }
  const credentials =
    hasFiles || !isLoopback(address.slice(0, address.lastIndexOf(":")))
      ? grpc.credentials.createSsl(read(ca), read(key), read(cert))
      : grpc.credentials.createInsecure();
  return new grpc.Client(`dns:///${address}`, credentials, TCP_OPTIONS);
}

function isLoopback(host: string): boolean {
  return host === "localhost" || host === "[::1]" || (isIPv4(host) && host.startsWith("127."));
}

function read(file: string | undefined): Buffer | null {
  return file === undefined ? null : readFileSync(file);
}
