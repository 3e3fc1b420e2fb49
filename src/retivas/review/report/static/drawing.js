// Drawing an eye's layers from its shapes, with plain canvas strokes alone, which every browser draws alike.
// Positions are in the photograph's pixels, from the centre of the top-left one. `pixel` is a screen pixel's size in those.
/* exported CLASSES, COLOURS, pointsOf, pathOf, stroke, circle, gapTo, edgesOf, drawLabel, measuredIn, drawLayers, lookingAt */
"use strict";

const CLASSES = ["excluded", "artery", "vein", "crossing", "unclassified"];
const COLOURS = { artery: "#ffd60a", vein: "#146eff", unclassified: "#00ebaa", aside: "#ff5ce1", cup: "#005a46" };
const EDGE_COLOURS = { artery: "#fff06e", vein: "#7fd8ff" };
const ZONE_B = [2, 3], ZONE_C_EDGE = 5;
const EDGES_FROM = 5.5;  // measured vessels that are this many screen pixels wide on average are shown bare, between their edges

const remembered = (work, known = new WeakMap()) => (key, ...rest) => known.get(key) ?? known.set(key, work(key, ...rest)).get(key);

/** A stored line as a list of x, y and radius. */
const pointsOf = remembered((line) => Array.from({ length: line.length / 3 }, (_, at) =>
  ({ x: line[3 * at] / 10, y: line[3 * at + 1] / 10, radius: line[3 * at + 2] / 10 })));

function pathOf(points, path = new Path2D()) {
  points.forEach(({ x, y }, at) => (at ? path.lineTo(x, y) : path.moveTo(x, y)));
  if (points.length === 1) path.lineTo(points[0].x + 0.01, points[0].y);
  return path;
}

function stroke(context, path, strokeStyle, lineWidth, dashes = []) {
  context.setLineDash(dashes);
  Object.assign(context, { strokeStyle, lineWidth }).stroke(path);
}

function circle({ x, y }, radius) {
  const path = new Path2D();
  path.arc(x, y, radius, 0, 2 * Math.PI);
  return path;
}

/** How far a position is outside the vessel that a stored line draws. */
function gapTo(line, { x, y }) {
  let least = Infinity;
  pointsOf(line).forEach((to, at, points) => {
    const from = points[Math.max(at - 1, 0)], right = to.x - from.x, down = to.y - from.y;
    const along = Math.min(Math.max(((x - from.x) * right + (y - from.y) * down) / (right ** 2 + down ** 2 || 1), 0), 1);
    least = Math.min(least, Math.hypot(x - from.x - along * right, y - from.y - along * down) - to.radius);
  });
  return least;
}

/** A region's measured vessels, each with its `kind` and a `name` such as A1 for the widest artery. */
const measuredIn = (shapes, region) => namedVessels(shapes.measured).filter((vessel) => vessel.region === region);

const namedVessels = remembered((measured) => {
  const counts = {};
  // Where the widths are hidden from a grader, a vessel is drawn as wide as its line.
  const sized = measured.map((vessel) => ({ ...vessel, drawnWidth: vessel.width ?? 2 * (vessel.lines.flatMap(pointsOf)[0]?.radius ?? 1) }));
  return sized.sort((one, other) => one.label - other.label || (other.width ?? 0) - (one.width ?? 0)).map((vessel) => {
    const kind = CLASSES[vessel.label], key = vessel.region + kind;
    counts[key] = (counts[key] ?? 0) + 1;
    return { ...vessel, kind, name: kind[0].toUpperCase() + counts[key] };
  });
});

/** Blacken a canvas of `width` by `height` screen pixels, and give a context that has the `view`'s x and y in its middle. */
function lookingAt(canvas, width, height, { x, y, zoom }) {
  const scale = zoom * devicePixelRatio;
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const context = canvas.getContext("2d");
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.setTransform(scale, 0, 0, scale, canvas.width / 2 - x * scale, canvas.height / 2 - y * scale);
  return Object.assign(context, { imageSmoothingQuality: "medium", lineCap: "round", lineJoin: "round" });
}

/** `on` says whether a layer shows. `region` is whose measured vessels do, and `chosen` the one to pick out. */
function drawLayers(context, { photograph, shapes }, { on, pixel, region = "zone_b", chosen = null, names = false }) {
  if (on("photograph")) context.drawImage(photograph, -0.5, -0.5, ...shapes.size);
  if (on("unseen") && shapes.unseen.length) drawUnseen(context, shapes, pixel);
  const measured = on("measured") ? measuredIn(shapes, region) : [];
  const bare = measured.reduce((sum, { drawnWidth }) => sum + drawnWidth, 0) >= EDGES_FROM * pixel * measured.length;
  if (on("classes") || on("vessels")) drawVessels(context, shapes, on("classes"), bare ? measured : [], pixel);
  for (const vessel of measured) (bare ? drawEdges : drawOutlined)(context, vessel, vessel === chosen, pixel);
  if (on("classes") || on("vessels") || on("measured")) drawSetAside(context, shapes, pixel);
  if (on("zones")) drawLandmarks(context, shapes, pixel);
  if (names && shapes.disc) drawNames(context, measured, shapes.disc, chosen, pixel);
}

/** By class: a path for each width, which takes far fewer strokes than one for each piece of vessel. */
const strokesOf = remembered((labels, segments) => {
  const byClass = CLASSES.map(() => new Map());
  segments.forEach((line, segment) => pointsOf(line).forEach((to, at, points) => {
    if (!at) return;
    const width = 1.08 ** Math.round(Math.log(points[at - 1].radius + to.radius) / Math.log(1.08)), paths = byClass[labels[segment]];
    paths.set(width, pathOf([points[at - 1], to], paths.get(width)));
  }));
  return byClass;
});

const scratch = document.createElement("canvas");

/** They are drawn solid on a canvas of their own first, or the strokes would show where they overlap. */
function drawVessels(context, { labels, segments }, coloured, bare, pixel) {
  const solid = Object.assign(scratch, { width: context.canvas.width, height: context.canvas.height }).getContext("2d");
  Object.assign(solid, { lineCap: "round", lineJoin: "round" }).setTransform(context.getTransform());
  const strokes = strokesOf(labels, segments);
  for (const kind of ["unclassified", "vein", "artery"]) {
    for (const [width, path] of strokes[CLASSES.indexOf(kind)]) stroke(solid, path, coloured ? COLOURS[kind] : "#fff", Math.max(width, 0.8 * pixel));
  }
  Object.assign(solid, { globalCompositeOperation: "destination-out", lineCap: "butt" });
  for (const vessel of bare) for (const line of vessel.lines) stroke(solid, pathOf(pointsOf(line)), "#000", 2 * vessel.drawnWidth);
  context.save();
  context.resetTransform();
  context.globalAlpha = 0.8;
  if (scratch.width && scratch.height) context.drawImage(scratch, 0, 0);
  context.restore();
  for (const path of strokes[CLASSES.indexOf("excluded")].values()) stroke(context, path, "#fff9", 1.5 * pixel, [0.1 * pixel, 6 * pixel]);
}

function drawOutlined(context, { lines, drawnWidth: width, kind }, chosen, pixel) {
  const path = lines.reduce((all, line) => pathOf(pointsOf(line), all), new Path2D());
  stroke(context, path, chosen ? "#fff" : "#000", width + (chosen ? 7 : 4) * pixel);
  stroke(context, path, COLOURS[kind], width);
}

/** Edges that were set by hand are white. */
function drawEdges(context, { lines, kind, byHand }, chosen, pixel) {
  stroke(context, edgesOf(lines), byHand ? "#fff" : EDGE_COLOURS[kind], (chosen ? 2.2 : 1.3) * pixel);
}

/** The two sides of some stored lines. */
function edgesOf(lines) {
  const path = new Path2D();
  for (const points of lines.map(pointsOf).filter((points) => points.length > 1)) {
    for (const side of [-1, 1]) {
      pathOf(points.map(({ x, y, radius }, at) => {
        const before = points[Math.max(at - 1, 0)], after = points[Math.min(at + 1, points.length - 1)];
        const reach = (side * radius) / (Math.hypot(after.x - before.x, after.y - before.y) || 1);
        return { x: x + reach * (after.y - before.y), y: y - reach * (after.x - before.x) };
      }), path);
    }
  }
  return path;
}

/** A name stands where its vessel's measured part ends, away from the disc, or further out if another name is there. */
function drawNames(context, measured, disc, chosen, pixel) {
  const taken = [], outward = ({ x, y }) => Math.hypot(x - disc.x, y - disc.y);
  for (const vessel of measured.filter(({ lines }) => lines.length)) {
    const end = vessel.lines.flatMap(pointsOf).reduce((one, other) => (outward(other) > outward(one) ? other : one));
    const beyond = (reach) => ({ x: end.x + ((end.x - disc.x) * reach) / outward(end), y: end.y + ((end.y - disc.y) * reach) / outward(end) });
    const isFree = ({ x, y }) => taken.every((other) => Math.abs(other.x - x) > 19 * pixel || Math.abs(other.y - y) > 12 * pixel);
    const places = [13, 20, 27, 34, 41].map((reach) => beyond(reach * pixel)), place = places.find(isFree) ?? places[0];
    taken.push(place);
    const colour = vessel === chosen ? "#fff" : EDGE_COLOURS[vessel.kind];
    drawLabel(context, vessel.name + (vessel.byHand ? "✎" : ""), place, colour, (vessel === chosen ? 1.25 : 1) * pixel);
  }
}

function drawLabel(context, text, { x, y }, fillStyle, pixel) {
  context.save();
  context.translate(x, y);
  context.scale(pixel, pixel);
  Object.assign(context, { font: "bold 12px sans-serif", textAlign: "center", textBaseline: "middle", strokeStyle: "#000", lineWidth: 4, fillStyle });
  context.setLineDash([]);
  context.strokeText(text, 0, 0);
  context.fillText(text, 0, 0);
  context.restore();
}

function drawSetAside(context, { setAside }, pixel) {
  context.lineCap = "butt";
  for (const points of setAside.map(pointsOf)) {
    const width = 2 * points[points.length >> 1].radius + 5 * pixel;
    stroke(context, pathOf(points), "#0008", width + 2 * pixel);
    stroke(context, pathOf(points), COLOURS.aside, width, [2 * pixel, 3 * pixel]);
  }
  context.lineCap = "round";
}

function drawUnseen(context, { unseen, field: [left, top, right, bottom] }, pixel) {
  const area = new Path2D(), hatching = new Path2D(), height = bottom - top;
  for (const outline of unseen) pathOf(pointsOf(outline), area).closePath();
  for (let x = left - height; x < right; x += 12 * pixel) pathOf([{ x, y: bottom }, { x: x + height, y: top }], hatching);
  context.save();
  context.clip(area, "evenodd");
  stroke(context, hatching, "#e6e6e680", 1.2 * pixel);
  context.restore();
  stroke(context, area, "#e6e6e6b0", 1.2 * pixel);
}

function drawLandmarks(context, { disc, fovea, cup }, pixel) {
  for (const radii of disc ? [1, ...ZONE_B, ZONE_C_EDGE] : []) {
    stroke(context, circle(disc, (radii * disc.diameter) / 2), radii === ZONE_C_EDGE ? "#fff7" : "#fffd", (radii === 1 ? 2 : 1.2) * pixel);
  }
  if (disc && cup) stroke(context, pathOf([...pointsOf(cup), pointsOf(cup)[0]]), COLOURS.cup, 2 * pixel);
  if (!fovea) return;
  const { x, y } = fovea, arm = 7 * pixel;
  stroke(context, pathOf([{ x, y: y - arm }, { x, y: y + arm }], pathOf([{ x: x - arm, y }, { x: x + arm, y }])), "#fff", 1.5 * pixel);
}
