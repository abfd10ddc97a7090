// An OpenID provider on loopback that signs everyone in at once, as an approver.
import crypto from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import { text } from "node:stream/consumers";

const encode = (/** @type {object} */ part) => Buffer.from(JSON.stringify(part)).toString("base64url");

export async function startIssuer() {
  const { publicKey, privateKey } = crypto.generateKeyPairSync("ed25519");
  let asked = new URLSearchParams();
  const server = http.createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? "", url);
    if (pathname === "/authorize") {
      asked = searchParams;
      return response.writeHead(302, { Location: `${asked.get("redirect_uri")}?code=c&state=${asked.get("state")}` }).end();
    }
    const verifier = new URLSearchParams(await text(request)).get("code_verifier") ?? "";
    const claims = { iss: url, aud: "console", sub: "on-call", roles: ["interlock-approver"], nonce: asked.get("nonce"), exp: Math.round(Date.now() / 1000) + 600 };
    const signed = `${encode({ alg: "EdDSA" })}.${encode(claims)}`;
    const body = {
      "/.well-known/openid-configuration": { issuer: url, authorization_endpoint: `${url}/authorize`, token_endpoint: `${url}/token`, jwks_uri: `${url}/keys` },
      "/keys": { keys: [publicKey.export({ format: "jwk" })] },
      "/token": crypto.createHash("sha256").update(verifier).digest("base64url") === asked.get("code_challenge")
        && { access_token: "a", id_token: `${signed}.${crypto.sign(null, Buffer.from(signed), privateKey).toString("base64url")}` },
    }[pathname];
    return response.writeHead(body ? 200 : 400, { "Content-Type": "application/json" }).end(JSON.stringify(body || {}));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  // Another name than the console's makes it another site, as a real issuer is.
  const url = `http://localhost:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`;
  return { url, close: () => server.close().closeAllConnections() };
}
