import { root } from "./api.js";
import { fill, h } from "./parts/dom.js";
import { failure } from "./parts/widgets.js";

/**
 * A page returns its content once it has something to show, and stops its work at the signal.
 * @typedef {(at: {id: string, query: URLSearchParams, signal: AbortSignal}) => Promise<import("./parts/dom.js").Child>} Page
 */

/** @param {string} path @param {Record<string, string>} [query] */
export function href(path, query = {}) {
  const search = String(new URLSearchParams(query));
  return root + path + (search && `?${search}`);
}

/** @param {string} url */
export function go(url) {
  history.pushState(null, "", url);
  dispatchEvent(new PopStateEvent("popstate"));
}

/** Keeps main on the page that the address names. @param {HTMLElement} main @param {(section: string, id: string) => Page} choose */
export function route(main, choose) {
  let life = new AbortController();
  const show = async () => {
    life.abort();
    const { signal } = (life = new AbortController());
    const [section = "", id = ""] = location.pathname.slice(root.length).split("/");
    main.ariaBusy = "true";
    const content = await choose(section, id)({ id, query: new URLSearchParams(location.search), signal }).catch((error) => h("div.card", {}, failure(error)));
    if (signal.aborted) return;
    fill(main, content);
    main.ariaBusy = null;
    scrollTo(0, 0);
  };
  addEventListener("popstate", show);
  addEventListener("click", (event) => {
    const link = event.target instanceof Element && event.target.closest("a");
    if (!link || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey || !link.href.startsWith(location.origin + root)) return;
    event.preventDefault();
    go(link.href);
  });
  show();
}
