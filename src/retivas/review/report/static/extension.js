// The one way in which the editor extends this page. It gives `report.extend` its own versions of the hooks in
// `extension`, and uses nothing of the page but `report` and the elements that have a `data-slot`.
/* global $, make, say, counted, setEnabled, onPress, address, eye, gallery, viewer, showSummary */
/* global rows, SHOW, loadData, loadCells, loadShapes, updateRow, refreshSpreads */
/* global CLASSES, COLOURS, pointsOf, pathOf, stroke, circle, gapTo */
/* exported extension, report */
"use strict";

/** The hooks, with what the report alone does. Positions have `x` and `y`, in the photograph's pixels. */
const extension = Object.seal({
  /** The view of an address that names none. */
  firstView: "summary",
  /** Awaited once the rows have loaded, before any is shown. */
  start: () => {},
  /** Promises a row's `cells` and `shapes`. Anything else in that object comes back as `report.state`. */
  loadEye: (row) => report.loadEye(row),
  /** Told which row is likely to be opened next. */
  loadAhead: (_row) => {},
  /** Promises the shapes for a row's card, or null. */
  loadShapes,
  /** Promises a newer methods paragraph than the page's. Gives null if there is none. */
  methods: () => null,
  /** Told that the view, the eye or its state has changed. */
  changed: () => {},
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
  extend: (hooks) => void Object.assign(extension, hooks),
  /** The element that is kept for an extension's `header`, `notices`, `tools` or `verdicts`. */
  slot: (name) => $(`[data-slot=${name}]`),

  rows,
  /** The row that is open, or null. */
  get row() { return eye.row; },
  /** Its state as it is on show; null while it loads, or if it has no picture. */
  get state() { return viewer.scene ? eye.state : null; },
  /** Whether it has loaded, and has no picture. */
  get withoutPicture() { return Boolean(eye.state) && !viewer.scene; },
  /** The position in the middle of the picture, and `zoom`: screen pixels for each of the photograph's. */
  get view() { return { ...viewer.view }; },
  get unreviewed() { return rows.filter(SHOW.unreviewed[1]).length; },

  /** What the report alone knows of a row. */
  async loadEye(row) {
    const [cells, shapes] = await Promise.all([loadCells(row), loadShapes(row)]);
    return { cells, shapes };
  },
  loadCells,
  loadShapes,
  loadData,
  linkTo: (row) => gallery.linkTo(row),

  /** Give rows new index entries, from a list of pairs. A summary or gallery that is on show follows. */
  update(pairs) {
    if (!pairs.filter(([row, entry]) => updateRow(row, entry)).length) return;
    $("#to-changes").hidden = true;  // changes between visits were worked out from the earlier values
    if (address.shown === null || eye.row) return;
    refreshSpreads();
    if ($("#gallery-view").hidden) return showSummary();
    const focused = rows[document.activeElement.dataset.number];
    gallery.choose(gallery.choices, true);
    gallery.show();
    if (focused) gallery.focus(focused);
  },
  /** Show a new state of a row, if that row is open. */
  show: (row, state) => eye.show(row, state),
  redraw: () => viewer.redraw(),
  /** Set the words at the foot of the picture, and the pointer's CSS `cursor` over it. */
  hint(words, cursor = "") {
    $("#hint").textContent = words;
    viewer.stage.style.cursor = cursor;
  },

  dom: Object.freeze({ make, say, counted, setEnabled, onPress }),
  drawing: Object.freeze({ CLASSES, COLOURS, pointsOf, pathOf, stroke, circle, gapTo }),
});
