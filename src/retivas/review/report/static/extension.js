// The one way in which the editor and the app extend this page. They give `report.extend` their own versions of the hooks
// in `extension`, and use nothing of the page but `report`, its styles and the elements that have a `data-slot`.
/* global $, make, say, counted, setEnabled, onPress, oneTabStop, address, eye, gallery, viewer, measured, views */
/* global run, rows, freshness, SHOW, doubt, loadData, loadCells, loadShapes, updateRow, putRows */
/* global CLASSES, COLOURS, pointsOf, pathOf, stroke, circle, gapTo, drawLabel, measuredIn */
/* exported extension, report */
"use strict";

/** The hooks, with what the report alone does. Positions have `x` and `y`, in the photograph's pixels. */
const extension = Object.seal({
  /** The view of an address that names none. */
  firstView: "summary",
  /** Whether an extension keeps the rows up with the edits, so that the page need not say when its files lag behind. */
  live: false,
  /** Awaited whenever the rows have been loaded, before any is shown. Every extension's is called. */
  start: () => {},
  /** Told that the view, the eye or its state has changed. Every extension's is called. */
  changed: () => {},
  /** A row's place in the usual order, the highest first. */
  doubt,
  /** Promises a row's `cells` and `shapes`. Anything else in that object comes back as `report.state`. */
  loadEye: (row) => report.loadEye(row),
  /** Told that a row has just appeared on the stage. */
  opened: (_row) => {},
  /** Told which row is likely to be opened next. */
  loadAhead: (_row) => {},
  /** Promises the shapes for a row's card, or null. */
  loadShapes,
  /** Promises the reason that a file did not load, or null if it is simply missing. */
  whyMissing: () => null,
  /** Gives a sentence on how to do what `retivas compare` or `summarize` does, in place of the page's own `words`. */
  howTo: (_command, words) => words,
  /** Promises a newer methods paragraph than the page's. Gives null if there is none. */
  methods: () => null,
  /** Gives the shapes to draw in place of the eye's own. */
  adjust: (shapes) => shapes,
  /** Draws over the layers. `pixel` is the size of a screen pixel. */
  draw: (_context, _pixel) => {},
  /** Told where the pointer is, or null when it has left the picture. */
  hover: (_position, _event) => {},
  /** May take hold of something, by giving its `move(position)`, `drop()` and `cancel()`. Otherwise a drag pans. */
  grab: (_position, _event) => null,
  /** Told of a click, but not of the second of a double click. */
  click: (_position, _event) => {},
  /** Offered each key of the eye's view first, by a name such as `ctrl+shift+z`. Says whether it took the key. */
  key: (_name, _event) => false,
});

const report = Object.freeze({
  /** Replace some hooks. A name that is not a hook is an error. */
  extend({ start, changed, ...hooks }) {
    const before = { ...extension };
    if (start) extension.start = () => Promise.all([before.start(), start()]);
    if (changed) extension.changed = () => { before.changed(); changed(); };
    Object.assign(extension, hooks);
  },
  /** The element that is kept for an extension's `header`, `notices`, `tools`, `question`, `verdicts` or `vessel`. */
  slot: (name) => $(`[data-slot=${name}]`),
  /** Add a view before the page's own: its `name`, `title` and `element`, and perhaps `show(choices)` and `keys`. */
  addView: (view) => views.add(view),
  get viewName() { return views.current; },
  go: (hash) => address.go(hash),
  open: (row) => address.go(gallery.linkTo(row)),
  linkTo: (row) => gallery.linkTo(row),

  run,
  rows,
  /** The rows of the list, in its order. */
  get order() { return gallery.order; },
  /** The row that is open, or null. */
  get row() { return eye.row; },
  /** Its state as it is on show; null while it loads, or if it has no picture. */
  get state() { return viewer.scene ? eye.state : null; },
  /** Whether it has loaded, and has no picture. */
  get withoutPicture() { return Boolean(eye.state) && !viewer.scene; },
  /** The position in the middle of the picture, and `zoom`: screen pixels for each of the photograph's. */
  get view() { return { ...viewer.view }; },
  get region() { return $("#region").value; },
  /** The measured vessel that is picked out, or null. */
  get chosen() { return measured.chosen; },
  get unreviewed() { return rows.filter(SHOW.unreviewed[1]).length; },

  /** What the report alone knows of a row. */
  async loadEye(row) {
    const [cells, shapes] = await Promise.all([loadCells(row), loadShapes(row)]);
    return { cells, shapes };
  },
  loadCells,
  loadShapes,
  loadData,

  /** Give rows new index entries, from a list of pairs. The view on show follows. */
  update(pairs) {
    if (pairs.filter(([row, entry]) => updateRow(row, entry)).length && !eye.row) views.showAgain();
  },
  /** Add rows, or replace them by id, from what `listing.live_row` gives. */
  put(entries) {
    putRows(entries);
    if (entries.length) views.showAgain();
  },
  /** Promises that the page has the newest report. */
  refresh: () => views.refresh(),
  /** Say that the changes and the study are out of date, until a refresh shows otherwise. */
  outdate() {
    freshness.stale = true;
    if (!eye.row) views.showAgain();
  },
  /** Show a new state of a row, if that row is open. */
  show: (row, state) => eye.show(row, state),
  redraw: () => viewer.redraw(),
  /** Zoom to some stored lines. */
  lookAt: (lines) => viewer.scene && viewer.toLines(lines),
  /** Set the words at the foot of the picture, and the pointer's CSS `cursor` over it. */
  hint: (words, cursor) => eye.row && viewer.hint(words, cursor),

  dom: Object.freeze({ make, say, counted, setEnabled, onPress, oneTabStop }),
  drawing: Object.freeze({ CLASSES, COLOURS, pointsOf, pathOf, stroke, circle, gapTo, drawLabel, measuredIn }),
});
