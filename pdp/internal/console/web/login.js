import { logIn, post, root } from "./api.js";
import { fill, h } from "./parts/dom.js";
import { logo } from "./parts/icons.js";
import { describe, notice } from "./parts/widgets.js";

const returnKey = "interlock.return";

/** Takes a credential out of the address, if it has one, and logs in with it. */
export async function finishLogin() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  const query = new URLSearchParams(location.search);
  if (token !== null) {
    history.replaceState(null, "", location.pathname + location.search);
    await logIn("token", { token });
  } else if (location.pathname === `${root}callback`) {
    history.replaceState(null, "", sessionStorage.getItem(returnKey) ?? root);
    if (query.has("error")) throw new Error("the issuer did not sign you in");
    await logIn("finish", { state: query.get("state") ?? "", code: query.get("code") ?? "" });
  }
}

/** The address stays, so that a link from a chat message leads on to its approval. @param {unknown} error @param {() => void} loggedIn */
export async function loginPage(error, loggedIn) {
  /** @type {{token?: boolean, issuer?: boolean}} */
  const ways = await post("auth/ways", {}).catch(() => ({ token: true }));
  const message = h("div", { role: "alert" });
  const complain = (/** @type {unknown} */ cause) => fill(message, notice("deny", describe(cause)));
  if (error) complain(error);

  const token = h("input", { type: "password", required: true, autofocus: true, autocomplete: "current-password" });
  // Two logins at once could leave the cookie of one with the proof of the other.
  let isBusy = false;
  const once = async (/** @type {() => Promise<unknown>} */ work) => {
    if (isBusy) return;
    isBusy = true;
    await work().catch((cause) => {
      isBusy = false;
      complain(cause);
    });
  };
  addEventListener("pageshow", () => (isBusy = false)); // after Back from the issuer
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    once(() => logIn("token", { token: token.value }).then(loggedIn));
  };
  const toIssuer = () => {
    sessionStorage.setItem(returnKey, location.pathname + location.search);
    once(() => post("auth/start", {}).then(({ url }) => location.assign(url)));
  };
  return h("main.login", {}, h("div.card", {},
    h("img", { src: logo, alt: "", width: 44, height: 44 }),
    h("h1", {}, "Log in to Interlock"),
    message,
    ways.issuer && h("button.primary", { onclick: toIssuer }, "Continue with single sign-on"),
    ways.token && h("form", { onsubmit },
      h("label.field", {}, "Admin token", token),
      h(ways.issuer ? "button" : "button.primary", {}, "Log in")),
    !ways.issuer && h("p.muted", {}, ways.token
      ? "Or open the link that the server printed when it started."
      : ["This server has no login. Start it with ", h("code", {}, "--admin-tokens"), ", or run ", h("code", {}, "interlock console"), "."])));
}
