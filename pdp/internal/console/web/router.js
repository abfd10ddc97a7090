import { root } from "./api.js";
import { fill, h } from "./parts/dom.js";
import { failure } from "./parts/widgets.js";
import { read, write } from "./storage.js";

/**
 * A page returns its content once it has something to show, and stops its work at the signal.
 * What it puts in its memo is there again after Back or a reload.
 * @typedef {{id: string, query: URLSearchParams, signal: AbortSignal, memo: Record<string, any>}} Place
 * @typedef {(at: Place) => Promise<import("./parts/dom.js").Child>} Page
 * @typedef {{key: string, url: string, scroll: number, memo: Place["memo"]}} Visit
 */

const maxVisits = 100;
/** This tab's, with the one that is shown last. @type {Visit[]} */
let visits = read(sessionStorage, "visits") ?? [];

/** @param {string} path @param {Record<string, string>} [query] */
export function href(path, query = {}) {
  const search = String(new URLSearchParams(query));
  return root + path + (search && `?${search}`);
}

/** @param {string} url @param {string} [key] that of an earlier visit, to go on from */
export function go(url, key) {
  history.pushState({ key }, "", url);
  dispatchEvent(new PopStateEvent("popstate"));
}

/** Gives the page that is shown another address. @param {string} url */
export function rename(url) {
  history.replaceState(history.state, "", url);
  const current = visits.at(-1);
  if (current) current.url = url;
}

/** A link to a page as it was last left. @param {string} path @param {import("./parts/dom.js").Child[]} label */
export function backLink(path, ...label) {
  const last = [...visits].reverse().find(({ url }) => url.split("?")[0] === href(path));
  const link = h("a.back", { href: last?.url ?? href(path) }, ...label);
  if (last) link.dataset.visit = last.key;
  return link;
}

/** Makes the address's visit the last. */
function arrive() {
  const key = history.state?.key ?? String(Math.random());
  history.replaceState({ key }, "");
  const visit = { scroll: 0, memo: {}, ...visits.find((one) => one.key === key), key, url: location.pathname + location.search };
  visits = [...visits.filter((one) => one.key !== key), visit].slice(-maxVisits);
  return visit;
}

/** Keeps main on the page that the address names. @param {HTMLElement} main @param {(section: string, id: string) => Page} choose */
export function route(main, choose) {
  let life = new AbortController();
  const leave = () => {
    const current = visits.at(-1);
    if (current && main.hasChildNodes() && !main.ariaBusy) current.scroll = scrollY;
    write(sessionStorage, "visits", visits);
  };
  const show = async () => {
    leave();
    life.abort();
    const { signal } = (life = new AbortController());
    const [section = "", id = ""] = location.pathname.slice(root.length).split("/");
    const { memo, scroll } = arrive();
    main.ariaBusy = "true";
    const content = await choose(section, id)({ id, query: new URLSearchParams(location.search), signal, memo }).catch((error) => h("div.card", {}, failure(error)));
    if (signal.aborted) return;
    fill(main, content);
    main.ariaBusy = null;
    scrollTo(0, scroll);
  };
  history.scrollRestoration = "manual";
  addEventListener("popstate", show);
  addEventListener("pagehide", leave);
  addEventListener("click", (event) => {
    const link = event.target instanceof Element && event.target.closest("a");
    if (!link || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey || !link.href.startsWith(location.origin + root)) return;
    event.preventDefault();
    go(link.href, link.dataset.visit);
  });
  show();
}
