// The stage: one photograph or a pair of them, with zoom and pan.
/* global $, make, onPress, lookingAt, pointsOf */
/* exported viewer */
"use strict";

const viewer = {
  stage: $("#stage"),
  /**
   * What is on show: its `photograph`, the box of its `field`, its `disc`, its `legend` and `draw(context, pixel, bare)`.
   * It may answer the pointer with `hover`, `grab` and `click`, as extension.js describes them.
   */
  scene: null,
  view: { x: 0, y: 0, zoom: 1 },
  /** Whether the whole field is on show, and should stay so when the window changes. */
  fitted: true,
  /** Whether the photograph is shown alone for the moment. */
  bare: false,

  /** Without a `scene`, the stage shows the `words`. */
  show(scene, { keepView = false, words = "" } = {}) {
    this.scene = scene;
    if (scene && !keepView) this.fit();
    Object.assign($("#no-picture"), { textContent: words, hidden: Boolean(scene) || !words });
    $("#legend").replaceChildren(...(scene?.legend ?? []).map(([kind, name]) => make("span", {}, make("i", { class: `swatch ${kind}` }), name)));
    $("#zoom").hidden = !scene;
    $("#zoom-disc").hidden = !scene?.disc;
    this.hint(scene?.hint ?? "");
    this.redraw();
  },

  hint(words, cursor = "") {
    $("#hint").textContent = words;
    this.stage.style.cursor = cursor;
  },

  get size() { return [this.stage.clientWidth, this.stage.clientHeight]; },

  /** The view that shows a box of left, top, right and bottom whole, with a `margin` as a share of it. */
  viewOf([left, top, right, bottom], margin, [width, height] = this.size) {
    const zoom = Math.min(width / (right - left), height / (bottom - top)) / (1 + margin);
    return { x: (left + right) / 2, y: (top + bottom) / 2, zoom };
  },

  look(view, fitted = false) {
    Object.assign(this, { view, fitted });
    this.redraw();
  },

  fit() { this.look(this.viewOf(this.scene.field, 0.02), true); },

  toDisc() {
    const { x, y, diameter } = this.scene.disc ?? {}, reach = 1.95 * diameter;
    if (diameter) this.look(this.viewOf([x - reach, y - reach, x + reach, y + reach], 0));
  },

  /** Show some stored lines with the retina round them. */
  toLines(lines) {
    const points = lines.flatMap(pointsOf), [xs, ys] = ["x", "y"].map((axis) => points.map((point) => point[axis]));
    const room = (this.scene.field[2] - this.scene.field[0]) / 30;
    if (points.length) this.look(this.viewOf([Math.min(...xs) - room, Math.min(...ys) - room, Math.max(...xs) + room, Math.max(...ys) + room], 0.4));
  },

  zoomBy(factor, about = this.view) {
    const { x, y, zoom } = this.view, whole = this.viewOf(this.scene.field, 0).zoom;
    const wanted = Math.min(Math.max(zoom * factor, whole / 2), whole * 32);
    this.look({ x: about.x + ((x - about.x) * zoom) / wanted, y: about.y + ((y - about.y) * zoom) / wanted, zoom: wanted });
  },

  panBy(right, down) {
    const { x, y, zoom } = this.view;
    this.look({ x: x + right / zoom, y: y + down / zoom, zoom });
  },

  positionOf({ clientX, clientY }) {
    const box = this.stage.getBoundingClientRect(), { x, y, zoom } = this.view;
    return { x: x + (clientX - box.x - box.width / 2) / zoom, y: y + (clientY - box.y - box.height / 2) / zoom };
  },

  redraw() {
    this.frame ??= requestAnimationFrame(() => { this.frame = null; this.draw(); });
  },

  draw(size = this.size, view = this.view) {
    const context = lookingAt($("#stage canvas"), ...size, view);
    this.scene?.draw(context, 1 / view.zoom, this.bare);
  },
};

new ResizeObserver(() => {
  if (!viewer.stage.clientWidth) return;
  if (viewer.scene && viewer.fitted) viewer.fit();
  else viewer.redraw();
}).observe(viewer.stage);
$("#layers").onchange = ({ target }) => {
  // These two colour the same pixels.
  const other = { vessels: "classes", classes: "vessels" }[target.name];
  if (other && target.checked) $(`#layers [name=${other}]`).checked = false;
  viewer.redraw();
};
// On paper the stage has another shape, which the whole field should fill.
const PAPER = [900, 730];
addEventListener("beforeprint", () => viewer.scene && viewer.fitted && viewer.draw(PAPER, viewer.viewOf(viewer.scene.field, 0.02, PAPER)));
addEventListener("afterprint", () => viewer.redraw());
onPress($("#zoom-in"), () => viewer.scene && viewer.zoomBy(1.4));
onPress($("#zoom-out"), () => viewer.scene && viewer.zoomBy(1 / 1.4));
onPress($("#zoom-disc"), () => viewer.scene && viewer.toDisc());
onPress($("#zoom-fit"), () => viewer.scene && viewer.fit());
