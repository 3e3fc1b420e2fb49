// One eye's layers on the stage, with zoom and pan.
/* global $, make, onPress, drawLayers, lookingAt, pointsOf, extension */
/* exported viewer */
"use strict";

const viewer = {
  stage: $("#stage"),
  /** The `photograph` and its `shapes`. A result that stored no shapes has its `overlay` picture instead. */
  scene: null,
  view: { x: 0, y: 0, zoom: 1 },
  /** Whether the whole field is on show, and should stay so when the window changes. */
  fitted: true,
  /** Whether the photograph is shown alone for the moment. */
  bare: false,
  /** The measured vessel that is picked out. */
  chosen: null,

  show(scene, keepView = false) {
    Object.assign(this, { scene, chosen: null });
    if (scene && !keepView) this.fit();
    showLegend(scene?.shapes);
    this.redraw();
  },

  get size() { return this.scene.shapes?.size ?? [this.scene.photograph.naturalWidth, this.scene.photograph.naturalHeight]; },
  get field() { return this.scene.shapes?.field ?? [0, 0, ...this.size]; },

  /** The view that shows a box of left, top, right and bottom whole, with a `margin` as a share of it. */
  viewOf([left, top, right, bottom], margin) {
    const zoom = Math.min(this.stage.clientWidth / (right - left), this.stage.clientHeight / (bottom - top)) / (1 + margin);
    return { x: (left + right) / 2, y: (top + bottom) / 2, zoom };
  },

  look(view, fitted = false) {
    Object.assign(this, { view, fitted });
    this.redraw();
  },

  fit() { this.look(this.viewOf(this.field, 0.02), true); },

  toDisc() {
    const { x, y, diameter } = this.scene.shapes?.disc ?? {}, reach = 1.95 * diameter;
    if (diameter) this.look(this.viewOf([x - reach, y - reach, x + reach, y + reach], 0));
  },

  toVessel({ lines, width }) {
    const points = lines.flatMap(pointsOf), [xs, ys] = ["x", "y"].map((axis) => points.map((point) => point[axis]));
    const box = [Math.min(...xs) - 4 * width, Math.min(...ys) - 4 * width, Math.max(...xs) + 4 * width, Math.max(...ys) + 4 * width];
    if (points.length) this.look(this.viewOf(box, 0.4));
  },

  zoomBy(factor, about = this.view) {
    const { x, y, zoom } = this.view, whole = this.viewOf(this.field, 0).zoom;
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

  draw() {
    const context = lookingAt($("#stage canvas"), this.stage.clientWidth, this.stage.clientHeight, this.view);
    if (!this.scene) return;
    const { photograph, shapes, overlay } = this.scene, pixel = 1 / this.view.zoom;
    const on = (layer) => (this.bare ? layer === "photograph" : $(`#layers [name=${layer}]`).checked);
    if (!shapes) return context.drawImage(overlay && on("classes") ? overlay : photograph, -0.5, -0.5, ...this.size);
    const options = { on, pixel, region: $("#region").value, chosen: this.chosen, names: true };
    drawLayers(context, { photograph, shapes: extension.adjust(shapes) }, options);
    if (!this.bare) extension.draw(context, pixel);
  },
};

/** It names only what this eye has. */
function showLegend(shapes) {
  const { labels = [], setAside = [], unseen = [] } = shapes ?? {};
  const entries = [
    ["artery", "artery", labels.includes(1)], ["vein", "vein", labels.includes(2)], ["unclassified", "unclassified", labels.includes(4)],
    ["excluded", "excluded", labels.includes(0)], ["aside", "not measured", setAside.length], ["unseen", "retina not seen", unseen.length],
  ];
  $("#legend").replaceChildren(...entries.filter(([, , present]) => present).map(([kind, words]) =>
    make("span", {}, make("i", { class: `swatch ${kind}` }), words)));
}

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
onPress($("#zoom-in"), () => viewer.scene && viewer.zoomBy(1.4));
onPress($("#zoom-out"), () => viewer.scene && viewer.zoomBy(1 / 1.4));
onPress($("#zoom-disc"), () => viewer.scene && viewer.toDisc());
onPress($("#zoom-fit"), () => viewer.scene && viewer.fit());
