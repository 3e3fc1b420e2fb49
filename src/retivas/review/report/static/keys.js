// The keys of each view.
/* global $, address, extension, gallery, viewer, views, changeOf */
/* exported takeEarlyKeys */
"use strict";

const press = (selector) => () => $(selector).click();
const numbered = (selector) => Object.fromEntries([...document.querySelectorAll(selector)].map((box, at) => [at + 1, () => box.click()]));
const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };
const scrollPanel = (sign) => () => $("#findings").scrollBy(0, 0.85 * sign * $("#findings").clientHeight);
const STAGE_KEYS = {
  arrowleft: press("#previous"), p: press("#previous"), arrowright: press("#next"), n: press("#next"),
  "+": press("#zoom-in"), "=": press("#zoom-in"), "-": press("#zoom-out"), 0: press("#zoom-fit"), z: press("#zoom-disc"),
  pageup: scrollPanel(-1), pagedown: scrollPanel(1),
  escape: () => address.go(address.of("gallery", gallery.choices)),
  " ": () => { viewer.bare = true; viewer.redraw(); },
  ...Object.fromEntries(Object.entries(ARROWS).map(([key, [right, down]]) => [`shift+${key}`, () => viewer.panBy(60 * right, 60 * down)])),
};
/** By view, then by key. */
const KEYS = {
  summary: { c: press("#copy") },
  gallery: { arrowleft: press("#page-back"), arrowright: press("#page-on"), "/": () => $("#search").focus() },
  eye: { ...STAGE_KEYS, ...numbered("#layers input"), o: () => changeOf(views.row) && address.go(gallery.linkTo(views.row, "visits")) },
  visits: {
    ...STAGE_KEYS, ...numbered("#pair-layers input"), o: () => address.go(gallery.linkTo(views.row)),
    arrowup: () => $("#visit-list [aria-current]")?.previousElementSibling?.click(),
    arrowdown: () => $("#visit-list [aria-current]")?.nextElementSibling?.click(),
  },
};

/** The keys that were typed before the rows had loaded. */
const early = [];
const takeEarlyKeys = () => early.splice(0).forEach(onKey);

/** Whether the control that has the focus needs a key for itself. A menu that is open never lets one through. */
function keeps(control, key) {
  if (!control.matches) return false;
  if (control.isContentEditable || control.matches("textarea, input:not([type=checkbox], [type=radio])")) return true;
  if (control.matches("select, [type=radio]") && ["arrowup", "arrowdown", "home", "end"].includes(key)) return true;
  return (key === "enter" || key === " ") && control.matches("a, button, input, select, summary");
}

function onKey(event) {
  const key = event.key.toLowerCase();
  // AltGr, which some keyboards need for [ and ], comes as Ctrl and Alt.
  const command = (event.ctrlKey || event.metaKey) && !event.altKey;
  if (keeps(event.target, key) || (event.altKey && !/^[[\]]$/.test(key))) return;
  if (!views.current) return void early.push(event);
  const name = (command ? "ctrl+" : "") + (event.shiftKey && (command || key in ARROWS || key === "u") ? "shift+" : "") + key;
  if (views.current === "eye" && extension.key(name, event)) return event.preventDefault();
  const keys = views.all.get(views.current).keys ?? KEYS[views.current] ?? {};
  // A closed menu would take these to change its choice.
  if (!Object.hasOwn(keys, name) && /^page(up|down)$/.test(name) && event.target.matches?.("select")) {
    event.preventDefault();
    scrollBy(0, (name === "pageup" ? -0.85 : 0.85) * innerHeight);
  }
  if (!Object.hasOwn(keys, name)) return;
  event.preventDefault();
  keys[name]();
}

addEventListener("keydown", onKey);
for (const ending of ["keyup", "blur"]) {
  addEventListener(ending, (event) => {
    if (viewer.bare && (event.key ?? " ") === " ") { viewer.bare = false; viewer.redraw(); }
  });
}

// A control that the pointer worked gives the keys back to the stage. One that the keyboard worked keeps the focus.
let byPointer = false;
addEventListener("pointerdown", () => (byPointer = true), true);
addEventListener("keydown", () => (byPointer = false), true);
for (const type of ["click", "change"]) {
  addEventListener(type, ({ target }) => {
    const typing = target.closest(type === "click" ? "select, textarea, input:not([type=checkbox], [type=radio])" : "textarea");
    if (byPointer && !typing && views.all.get(views.current)?.open) viewer.stage.focus({ preventScroll: true });
  });
}
