// Which of the three views is on show, and the keys.
"use strict";

const click = (selector) => () => $(selector).click();
const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };
/** By view, then by key. */
const keys = {
  summary: {},
  gallery: { arrowleft: click("#page-back"), arrowright: click("#page-on") },
  eye: {
    arrowleft: click("#previous"), p: click("#previous"), arrowright: click("#next"), n: click("#next"),
    "+": click("#zoom-in"), "=": click("#zoom-in"), "-": click("#zoom-out"), 0: click("#zoom-fit"), z: click("#zoom-disc"),
    escape: () => (location.hash = "#gallery"),
    " ": () => { viewer.bare = true; viewer.redraw(); },
  },
};
document.querySelectorAll("#layers input").forEach((box, at) => (keys.eye[at + 1] = () => box.click()));
for (const [key, [right, down]] of Object.entries(ARROWS)) keys.eye[`shift+${key}`] = () => viewer.panBy(60 * right, 60 * down);

let currentView = "summary";

async function route() {
  const [name, id] = location.hash.slice(1).split("/");
  const wanted = id && decodeURIComponent(id);
  const row = name === "eye" && (wanted ? rows.find((row) => row.id === wanted) : gallery.order[0]);
  currentView = row ? "eye" : name === "gallery" || name === "eye" ? "gallery" : "summary";
  for (const view in keys) $(`#${view}`).hidden = view !== currentView;
  for (const link of $("nav").children) link.ariaCurrent = link.hash.startsWith(`#${currentView}`) ? "page" : null;
  $("#stepping").hidden = !row;
  document.activeElement.blur();
  if (row) {
    history.replaceState(null, "", linkTo(row));
    await eye.open(row).catch((error) => say(error.message, true));
  } else if (currentView === "gallery") showGallery();
  else showSummary();
}

addEventListener("keydown", (event) => {
  if (event.target.matches("input[type=search], select")) return;
  const key = event.key.toLowerCase();
  // Enter and Space still work a control that was reached with Tab.
  if ((key === "enter" || key === " ") && event.target.matches("a, button, input, summary")) return;
  // AltGr, which some keyboards need for [ and ], comes as Ctrl and Alt.
  const command = (event.ctrlKey || event.metaKey) && !event.altKey;
  if (event.altKey && !/^[[\]]$/.test(key)) return;
  const action = keys[currentView][(command ? "ctrl+" : event.shiftKey && key in ARROWS ? "shift+" : "") + key];
  if (!action) return;
  event.preventDefault();
  action(event);
});
for (const ending of ["keyup", "blur"]) {
  addEventListener(ending, (event) => {
    if (viewer.bare && (event.key ?? " ") === " ") { viewer.bare = false; viewer.redraw(); }
  });
}
// A control that was clicked gives the keys back.
addEventListener("click", (event) => event.target.closest("label") && setTimeout(() => document.activeElement.blur()));
addEventListener("pointerup", (event) => event.target.closest("button, summary")?.blur());
addEventListener("unhandledrejection", (event) => say(event.reason.message, true));

addEventListener("DOMContentLoaded", async () => {
  await loadRows();
  arrange();
  addEventListener("hashchange", route);
  await route();
  document.body.dataset.ready = "";
});
