// oidc-provider on loopback, with a page on which a person says who they are.
import { once } from "node:events";
import http from "node:http";
import { text } from "node:stream/consumers";

import Provider from "oidc-provider";

const form = '<!doctype html><link rel="icon" href="data:,"><form method="post"><input name="account" aria-label="Account"><button>Sign in</button></form>';

/** @param {string} callback @param {string} secret @param {Record<string, string[]>} groups by account */
export async function startProvider(callback, secret, groups) {
  const server = http.createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  // Another name than the console's makes it another site, as a real issuer is.
  const url = `http://localhost:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`;
  const provider = new Provider(url, {
    clients: [{ client_id: "console", client_secret: secret, redirect_uris: [callback] }],
    claims: { openid: ["sub"], groups: ["groups"] },
    conformIdTokenClaims: false, // or else the groups would be only at the userinfo endpoint
    pkce: { required: () => true },
    features: { devInteractions: { enabled: false } },
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId, groups: groups[accountId] ?? [] }) }),
    renderError: (context, out) => void (context.body = JSON.stringify(out)),
  });
  server.on("request", async (request, response) => {
    if (!request.url?.startsWith("/interaction/")) return provider.callback()(request, response);
    if (request.method === "GET") return response.writeHead(200, { "Content-Type": "text/html" }).end(form);
    const accountId = new URLSearchParams(await text(request)).get("account") ?? "";
    const grant = new provider.Grant({ accountId, clientId: "console" });
    grant.addOIDCScope("openid groups");
    return provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
  });
  return { url, close: () => server.close().closeAllConnections() };
}
