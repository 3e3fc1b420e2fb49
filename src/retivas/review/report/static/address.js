// The page's state lives in its address, so that reloading, Back and a copied link all lead to the same place.
// An address is a view's name, then /ID if it shows one photograph, then ? and whatever differs from the list's usual choices.
/* exported address */
"use strict";

const address = {
  /** `measure`, `pool`, `from` and `to` are a histogram's bar. A choice named `:COLUMN` is a value of that column. A `flag` that ends in ! must bear on a main value. */
  USUAL: { search: "", show: "all", flag: "", cause: "", sort: "doubt", reverse: "", measure: "", pool: "", from: "", to: "", page: "1" },
  /** Told of every new address, at once. A key that is typed next must already find the new eye. */
  onChange: () => {},
  shown: null,

  read() {
    const [, view, id, query] = location.hash.match(/^#?([^/?]*)\/?([^?]*)\??(.*)$/);
    // This decodes an id that someone typed, with a bare % in it, too.
    const typed = new URLSearchParams(`id=${id.replace(/[+&]/g, encodeURIComponent)}`).get("id");
    return { view, id: typed, choices: { ...this.USUAL, ...Object.fromEntries(new URLSearchParams(query)) } };
  },

  of(view, choices = {}, row = null) {
    const query = new URLSearchParams(Object.entries(choices).filter(([name, value]) => String(value) !== (this.USUAL[name] ?? "")));
    return `#${view}${row ? `/${encodeURIComponent(row.id)}` : ""}${String(query) && `?${query}`}`;
  },

  go(hash) {
    location.hash = hash;
    this.follow();
  },

  /** Change the address without a step in the history, and without following it. */
  amend(hash) {
    if (hash !== location.hash) location.replace(hash);
    this.shown = location.hash;
  },

  follow() {
    if (location.hash === this.shown) return;
    this.shown = location.hash;
    this.onChange();
  },

  /** How far this address was scrolled. A browser that keeps no storage forgets it. */
  get scroll() {
    try { return Number(sessionStorage.getItem(location.pathname + this.shown)); } catch { return 0; }
  },

  rememberScroll() {
    try { sessionStorage.setItem(location.pathname + this.shown, scrollY); } catch { /* as above */ }
  },
};
