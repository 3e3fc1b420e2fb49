// One eye's layers, with zoom and pan. Positions are in the photograph's pixels, from the centre of the top-left one.
"use strict";

const COLOURS = { artery: "rgb(255 214 10)", vein: "rgb(20 110 255)" };
const ZONE_B = [2, 3], ZONE_C_EDGE = 5;

const viewer = {
  stage: $("#stage"),
  /** `photograph` and `av` pictures, `size`, `disc`, `fovea`, and either the `measured` lines or an `overlay` that shows them. */
  scene: null,
  view: { x: 0, y: 0, zoom: 1 },
  bare: false,
  /** What the editor adds: `hover`, `grab` and `click` take a position and an event, and `draw` a canvas context. */
  tool: null,

  show(scene, keepView = false) {
    this.scene = scene;
    if (scene && !keepView) this.fit();
    this.redraw();
  },

  lookAt(x, y, width, height) {
    this.view = { x, y, zoom: Math.min(this.stage.clientWidth / width, this.stage.clientHeight / height) };
    this.redraw();
  },

  fit() {
    const { size: [width, height], field } = this.scene;
    // A wide photograph is mostly black beside its field, which is then nearly always central.
    this.lookAt((width - 1) / 2, (height - 1) / 2, Math.min(width, Math.max(1.04 * field, height)), height);
    this.fitted = this.view.zoom;
  },

  toDisc() {
    const { disc } = this.scene;
    if (disc) this.lookAt(disc.x, disc.y, 3.5 * disc.diameter, 3.5 * disc.diameter);
  },

  zoomBy(factor, about = this.view) {
    const { x, y, zoom } = this.view, wanted = Math.min(Math.max(zoom * factor, this.fitted / 2), this.fitted * 24);
    this.view = { x: about.x + ((x - about.x) * zoom) / wanted, y: about.y + ((y - about.y) * zoom) / wanted, zoom: wanted };
    this.redraw();
  },

  panBy(right, down) {
    this.view.x += right / this.view.zoom;
    this.view.y += down / this.view.zoom;
    this.redraw();
  },

  positionOf(event) {
    const box = this.stage.getBoundingClientRect(), { x, y, zoom } = this.view;
    return { x: x + (event.clientX - box.x - box.width / 2) / zoom, y: y + (event.clientY - box.y - box.height / 2) / zoom };
  },

  redraw() {
    this.frame ??= requestAnimationFrame(() => { this.frame = null; this.draw(); });
  },

  /** A cleared canvas whose units are the photograph's pixels. */
  context(name) {
    const canvas = this.stage.querySelector(`.${name}`), { x, y, zoom } = this.view, scale = zoom * devicePixelRatio;
    canvas.width = this.stage.clientWidth * devicePixelRatio;
    canvas.height = this.stage.clientHeight * devicePixelRatio;
    const context = canvas.getContext("2d");
    context.setTransform(scale, 0, 0, scale, canvas.width / 2 - x * scale, canvas.height / 2 - y * scale);
    return Object.assign(context, { imageSmoothingQuality: "medium", lineCap: "round", lineJoin: "round" });
  },

  draw() {
    const [below, vessels, marks] = ["photograph", "vessels", "marks"].map((name) => this.context(name));
    if (!this.scene) return;
    const { photograph, av, size, disc, fovea, measured, overlay } = this.scene, pixel = 1 / this.view.zoom;
    const on = (layer) => (this.bare ? layer === "photograph" : $(`#layers [name=${layer}]`).checked);
    const cover = (context, picture) => context.drawImage(picture, -0.5, -0.5, ...size);
    const ring = (radii) => { const path = new Path2D(); path.arc(disc.x, disc.y, (radii * disc.diameter) / 2, 0, 2 * Math.PI); return path; };

    if (on("photograph")) cover(below, photograph);
    if (on("classes") || on("vessels")) cover(vessels, av);
    vessels.canvas.style.filter = on("classes") ? "url(#as-classes)" : "url(#as-vessels)";
    if (on("measured") && overlay && disc) {
      const zone = ring(ZONE_B[1]);
      zone.addPath(ring(ZONE_B[0]));
      marks.save();
      marks.clip(zone, "evenodd");
      cover(marks, overlay);
      marks.restore();
    }
    for (const { line, width, kind } of on("measured") ? measured ?? [] : []) {
      stroke(marks, pathOf(line), "#000", width + 5 * pixel);
      stroke(marks, pathOf(line), COLOURS[kind], width);
    }
    if (on("zones") && disc) {
      for (const radii of [1, ...ZONE_B, ZONE_C_EDGE]) stroke(marks, ring(radii), radii === ZONE_C_EDGE ? "#fff7" : "#fffd", (radii === 1 ? 2 : 1.2) * pixel);
    }
    if (on("zones") && fovea) {
      const arm = 7 * pixel;
      stroke(marks, new Path2D(`M${fovea.x - arm} ${fovea.y}h${2 * arm}M${fovea.x} ${fovea.y - arm}v${2 * arm}`), "#fff", 1.5 * pixel);
    }
    if (!this.bare) this.tool?.draw(marks, pixel);
  },
};

function pathOf(line) {
  const path = new Path2D();
  for (const [x, y] of line) path.lineTo(x, y);
  return path;
}

function stroke(context, path, strokeStyle, lineWidth) {
  Object.assign(context, { strokeStyle, lineWidth }).stroke(path);
}

{
  const { stage } = viewer;
  /** While a button is down: where it went down, and what the tool grabbed, if anything. */
  let press = null;
  stage.onpointerdown = (event) => {
    if (!viewer.scene || event.button !== 0 || event.target.closest("button")) return;
    stage.setPointerCapture(event.pointerId);
    press = { last: event, moved: false, grip: viewer.tool?.grab(viewer.positionOf(event)) };
  };
  stage.onpointermove = (event) => {
    if (!press) return viewer.scene && viewer.tool?.hover(event.target.closest("button") ? null : viewer.positionOf(event), event);
    const right = event.clientX - press.last.clientX, down = event.clientY - press.last.clientY;
    if (!press.moved && Math.hypot(right, down) < 4) return;
    Object.assign(press, { last: event, moved: true });
    if (press.grip) press.grip.move(viewer.positionOf(event));
    else viewer.panBy(-right, -down);
  };
  stage.onpointerup = (event) => {
    if (press?.moved) press.grip?.drop();
    else if (press && !press.grip) viewer.tool?.click(viewer.positionOf(event), event);
    press = null;
  };
  stage.onpointercancel = () => (press = null);
  stage.onpointerleave = (event) => viewer.tool?.hover(null, event);
  stage.addEventListener("wheel", (event) => {
    event.preventDefault();
    if (viewer.scene) viewer.zoomBy(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), viewer.positionOf(event));
  }, { passive: false });
  new ResizeObserver(() => viewer.redraw()).observe(stage);
  $("#layers").onchange = ({ target }) => {
    // These two colour the same pixels.
    const other = { vessels: "classes", classes: "vessels" }[target.name];
    if (other && target.checked) $(`#layers [name=${other}]`).checked = false;
    viewer.redraw();
  };
  $("#zoom-in").onclick = () => viewer.scene && viewer.zoomBy(1.4);
  $("#zoom-out").onclick = () => viewer.scene && viewer.zoomBy(1 / 1.4);
  $("#zoom-disc").onclick = () => viewer.scene && viewer.toDisc();
  $("#zoom-fit").onclick = () => viewer.scene && viewer.fit();
}
