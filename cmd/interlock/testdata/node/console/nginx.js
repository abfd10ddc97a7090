// nginx, which ends TLS and spreads requests over replicas.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";

import { create, top, until } from "./browser.js";
import { start } from "./processes.js";

/** Takes a port before nginx starts, since its replicas must know their public URL. It passes the bytes on as they are. */
export async function frontDoor() {
  const socket = `${top}/nginx.sock`;
  const server = net.createServer((client) => {
    const onward = net.connect(socket);
    client.on("error", () => onward.destroy()).pipe(onward.on("error", () => client.destroy())).pipe(client);
  }).unref();
  await once(server.listen(0, "127.0.0.1"), "listening");
  /** @type {ReturnType<typeof start> | undefined} */
  let nginx;
  return {
    url: `https://127.0.0.1:${/** @type {net.AddressInfo} */ (server.address()).port}`,
    /** The replicas that have answered requests for a path. @param {string} path */
    answered: (path) => new Set(fs.readFileSync(`${top}/access.log`, "utf8").split("\n").filter((line) => line.startsWith(`${path} 200 `))),
    /** Starts nginx anew. @param {string[]} replicas their hosts and ports */
    async open(replicas) {
      const certificate = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=127.0.0.1 -keyout tls.key -out tls.pem`;
      execFileSync("openssl", certificate.split(" "), { cwd: top, stdio: "pipe" });
      create({ "nginx.conf": `${process.getuid?.() === 0 ? "user root;" : ""} daemon off; master_process off; pid ${top}/nginx.pid; events {}
http {
  ${["client_body", "proxy", "fastcgi", "scgi", "uwsgi"].map((kind) => `${kind}_temp_path ${top}/${kind};`).join(" ")}
  log_format replica '$uri $status $upstream_addr';
  access_log ${top}/access.log replica;
  upstream interlock { ${replicas.map((address) => `server ${address};`).join(" ")} }
  server {
    listen unix:${socket} ssl;
    ssl_certificate ${top}/tls.pem; ssl_certificate_key ${top}/tls.key;
    client_max_body_size 16m;
    location /console/ { proxy_pass http://interlock; proxy_set_header Host $http_host; proxy_read_timeout 10m; }
  }
}` });
      await nginx?.stop();
      nginx = start(["-e", "stderr", "-c", `${top}/nginx.conf`], {}, "nginx");
      await until(() => `${fs.existsSync(`${top}/nginx.pid`)} ${nginx?.output.stderr}`, /^true/);
    },
  };
}
