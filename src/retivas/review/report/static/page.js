// Which of the three views is on show, and the keys.
/* global $, say, address, extension, gallery, eye, viewer, showSummary, run, rows, loadRows, refreshSpreads */
"use strict";

const press = (selector) => () => $(selector).click();
const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };
/** By view, then by key. */
const KEYS = {
  summary: {},
  gallery: { arrowleft: press("#page-back"), arrowright: press("#page-on") },
  eye: {
    arrowleft: press("#previous"), p: press("#previous"), arrowright: press("#next"), n: press("#next"),
    "+": press("#zoom-in"), "=": press("#zoom-in"), "-": press("#zoom-out"), 0: press("#zoom-fit"), z: press("#zoom-disc"),
    escape: () => address.go(address.of("gallery", gallery.choices)),
    " ": () => { viewer.bare = true; viewer.redraw(); },
  },
};
document.querySelectorAll("#layers input").forEach((box, at) => (KEYS.eye[at + 1] = () => box.click()));
for (const [key, [right, down]] of Object.entries(ARROWS)) KEYS.eye[`shift+${key}`] = () => viewer.panBy(60 * right, 60 * down);

let currentView = null, lastEye = null;
/** The keys that were typed before the rows had loaded. */
const early = [];

function route() {
  const { view, id, choices } = address.read(), wanted = view || extension.firstView, before = currentView;
  if (wanted !== "eye") refreshSpreads();
  // The summary's address has no choices, so the gallery's wait there for the way back.
  if (wanted === "gallery" || wanted === "eye") gallery.choose(choices, wanted === "gallery" || before !== "eye");
  const row = wanted === "eye" && (id ? rows.find((row) => row.id === id) : gallery.order[0]);
  if (wanted === "eye" && id && !row) say(`This run has no image with the id ${id}.`, true);
  currentView = row ? "eye" : wanted === "gallery" || wanted === "eye" ? "gallery" : "summary";
  for (const name in KEYS) {
    // No element has a view's own name as its id, or the browser would scroll to it and drop the focus.
    $(`#${name}-view`).hidden = name !== currentView;
    $(`#to-${name}`).setAttribute("aria-current", name === currentView ? "page" : "false");
  }
  document.body.dataset.view = currentView;
  $("#stepping").hidden = !row;
  document.title = row ? `${row.id} · retivas` : "retivas";
  if (row) {
    address.amend(gallery.linkTo((lastEye = row)));
    // The link that led here must not keep Enter and Space for itself.
    if (before !== "eye") viewer.stage.focus({ preventScroll: true });
    if (before !== "eye") $("main").scrollTop = 0;
    return eye.open(row);
  }
  eye.close();
  if (currentView === "gallery") gallery.show();
  else showSummary();
  $("main").scrollTop = address.scroll;
  if (currentView === "gallery" && before === "eye") gallery.focus(lastEye);
  return extension.changed();
}

function onKey(event) {
  if (event.target.matches?.("input[type=search], select")) return;
  const key = event.key.toLowerCase();
  // Enter and Space still work a control that was reached with Tab.
  if ((key === "enter" || key === " ") && event.target.matches?.("a, button, input, summary")) return;
  // AltGr, which some keyboards need for [ and ], comes as Ctrl and Alt.
  const command = (event.ctrlKey || event.metaKey) && !event.altKey;
  if (event.altKey && !/^[[\]]$/.test(key)) return;
  if (!currentView) return void early.push(event);
  const name = (command ? "ctrl+" : "") + (event.shiftKey && (command || key in ARROWS || key === "u") ? "shift+" : "") + key;
  if (currentView === "eye" && extension.key(name, event)) return event.preventDefault();
  if (!Object.hasOwn(KEYS[currentView], name)) return;
  event.preventDefault();
  KEYS[currentView][name]();
}

addEventListener("keydown", onKey);
for (const ending of ["keyup", "blur"]) {
  addEventListener(ending, (event) => {
    if (viewer.bare && (event.key ?? " ") === " ") { viewer.bare = false; viewer.redraw(); }
  });
}

// A control that the pointer worked gives the keys back to the eye. One that the keyboard worked keeps the focus.
let byPointer = false;
addEventListener("pointerdown", () => (byPointer = true), true);
addEventListener("keydown", () => (byPointer = false), true);
for (const type of ["click", "change"]) {
  addEventListener(type, ({ target }) => {
    if (byPointer && currentView === "eye" && (type === "change" || !target.closest("select"))) viewer.stage.focus({ preventScroll: true });
  });
}

addEventListener("click", (event) => {
  $("#to-gallery").href = address.of("gallery", gallery.choices);
  $("#to-eye").href = lastEye ? gallery.linkTo(lastEye) : address.of("eye", gallery.choices);
  const hash = event.target.closest("a[href^='#']")?.getAttribute("href");
  if (!hash || !currentView || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  address.go(hash);
});
$("main").onscroll = () => currentView !== "eye" && address.rememberScroll();
addEventListener("unhandledrejection", (event) => say(event.reason.message, true));
if (run.changes) Object.assign($("#to-changes"), { href: run.changes, hidden: false });

addEventListener("DOMContentLoaded", async () => {
  await loadRows();
  await extension.start();
  address.shown = location.hash;
  address.onChange = route;
  addEventListener("hashchange", () => address.follow());
  const shown = route();
  early.splice(0).forEach(onKey);
  await shown;
  document.body.dataset.ready = "";
});
