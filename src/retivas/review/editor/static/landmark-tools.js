// The tools that place the disc and the fovea. vessel-tools.js says what a tool is.
/* global report */
import { send } from "./saving.js";
import { apart, reachOf } from "./vessel-tools.js";

const { pathOf, stroke, circle } = report.drawing;
const DISCS_ACROSS_FIELD = 6.4, STEPS_ACROSS_DISC = 50;

/** The `row`, `kind` and `place` of the landmark that is being dragged or nudged. No answer from the server moves it. */
export let held = null;

function hold(kind, place, byKey = false) {
  held = { row: report.row, kind, place, byKey };
  report.redraw();
}

/** Save the landmark that is held. A key that is kept down makes one edit, when it comes up. */
export function release() {
  const { row, kind, place } = held ?? {};
  held = null;
  if (row) send(row, { kind, points: [{ x: place.x, y: place.y }], diameter: place.diameter }, `placing the ${kind}`);
}

/** `moved` gives the landmark's place for the pointer's position. */
function grip(kind, moved) {
  const { row } = report;
  return {
    move: (position) => row === report.row && hold(kind, moved(position)),
    drop: release,
    cancel() { held = held?.byKey ? held : null; report.redraw(); },
  };
}

const usualDiameter = ({ disc, field: [left, top, right, bottom] }) => disc?.diameter ?? Math.max(right - left, bottom - top) / DISCS_ACROSS_FIELD;
const shifted = (place, from, to) => ({ ...place, x: place.x + to.x - from.x, y: place.y + to.y - from.y });

/** `rim` or `centre`, where the disc can be taken hold of. */
function partOfDisc({ disc }, position, event) {
  if (!disc || !position) return null;
  const outside = apart(position, disc) - disc.diameter / 2;
  return outside > reachOf(event) ? null : outside > -Math.min(reachOf(event), disc.diameter / 4) ? "rim" : "centre";
}

export const discTool = {
  hover(shapes, position, event) {
    const [hint, cursor] = { rim: ["Drag to resize the disc", "nwse-resize"], centre: ["Drag to move the disc", "move"] }[partOfDisc(shapes, position, event)]
      ?? [position ? "Click to place the disc" : "", "crosshair"];
    return { hint, cursor };
  },

  click(shapes, position) {
    hold("disc", { ...position, diameter: usualDiameter(shapes) });
    release();
  },

  grab(shapes, start, event) {
    const part = partOfDisc(shapes, start, event), { disc } = shapes;
    const resized = (now) => ({ ...disc, diameter: Math.max(disc.diameter + 2 * (apart(now, disc) - apart(start, disc)), 1) });
    return part && grip("disc", part === "rim" ? resized : (now) => shifted(disc, start, now));
  },

  nudge(shapes, right, down, grow) {
    const { x, y } = shapes.disc ?? report.view, diameter = usualDiameter(shapes), step = diameter / STEPS_ACROSS_DISC;
    hold("disc", { x: x + right * step, y: y + down * step, diameter: diameter + grow * step }, true);
  },

  draw({ disc }, context, pixel) {
    if (!disc) return;
    const radius = disc.diameter / 2;
    stroke(context, circle(disc, radius), "#fff", 2 * pixel);
    for (const [right, down] of [[1, 0], [0, 1], [-1, 0], [0, -1]]) {
      const handle = pathOf([{ x: disc.x + right * radius, y: disc.y + down * radius }]);
      stroke(context, handle, "#000", 12 * pixel);
      stroke(context, handle, "#fff", 9 * pixel);
    }
  },
};

const onFovea = ({ fovea }, position, event) => fovea && position && apart(position, fovea) < 1.5 * reachOf(event);

export const foveaTool = {
  hover: (shapes, position, event) =>
    (onFovea(shapes, position, event) ? { hint: "Drag to move the fovea", cursor: "move" } : { hint: position ? "Click to place the fovea" : "", cursor: "crosshair" }),

  click(_shapes, position) {
    hold("fovea", position);
    release();
  },

  grab: (shapes, start, event) => onFovea(shapes, start, event) && grip("fovea", (now) => shifted(shapes.fovea, start, now)),

  nudge(shapes, right, down, grow) {
    const { x, y } = shapes.fovea ?? report.view, step = usualDiameter(shapes) / STEPS_ACROSS_DISC;
    if (!grow) hold("fovea", { x: x + right * step, y: y + down * step }, true);
  },

  draw({ fovea }, context, pixel) {
    if (fovea) stroke(context, circle(fovea, 12 * pixel), "#fff", 1.5 * pixel);
  },
};
