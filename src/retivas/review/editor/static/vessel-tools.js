// The tools that work on vessels: classing one, putting one into the six, and setting a stretch aside.
//
// A tool has `hover`, which gives the hint and cursor for a position, and may have `click`, `grab`, `nudge`, `key`,
// `draw` and `cancel`. Each is given the eye's shapes as they will be once the edits that are on their way are saved.
/* global report */
import { control } from "./markup.js";
import { send } from "./saving.js";

const { CLASSES, COLOURS, pointsOf, pathOf, stroke, circle, gapTo } = report.drawing;
export const ONE = { artery: "an artery", vein: "a vein" };

/** How near a pointer must come, in the photograph's pixels. */
export const reachOf = ({ pointerType }) => (pointerType === "touch" ? 18 : 10) / report.view.zoom;

/** The number of the line that is nearest to a position and within reach, or -1. */
export function lineAt(lines, position, event) {
  const gaps = lines.map((line) => gapTo(line, position)), least = Math.min(...gaps);
  return least < reachOf(event) ? gaps.indexOf(least) : -1;
}

/** A line beside a list of points, so far to their right. */
export const beside = (points, offset) => withNormals(points).map(({ x, y, right, down }) => ({ x: x + offset * right, y: y + offset * down }));

export const withNormals = (points) => points.map((point, at) => {
  const from = points[Math.max(at - 3, 0)], to = points[Math.min(at + 3, points.length - 1)], length = apart(from, to) || 1;
  return { ...point, right: (from.y - to.y) / length, down: (to.x - from.x) / length };
});

export const apart = (one, other) => Math.hypot(one.x - other.x, one.y - other.y);

/** `wanted` is `artery`, `vein`, `excluded` or `swap`. */
export function classingTool(wanted) {
  /** The segments that a click would change, and the class that they would get. */
  let aim = null;

  function aimAt({ segments, labels }, position, event) {
    const segment = position ? lineAt(segments, position, event) : -1, { vessel, parent } = report.state;
    if (segment < 0) return null;
    const extent = event.altKey || event.ctrlKey || event.metaKey ? "segment" : event.shiftKey ? "branches" : control("extent").value;
    const chosen = new Set([...labels.keys()].filter((other) => (extent === "segment" ? other === segment : vessel[other] === vessel[segment])));
    // A set's loop also visits what is added on the way.
    if (extent === "branches") for (const above of chosen) parent.forEach((own, other) => own === above && chosen.add(other));
    return {
      segments: [...chosen],
      to: wanted !== "swap" ? wanted : CLASSES[labels[segment]] === "artery" ? "vein" : "artery",
      what: { segment: "this segment", branches: "this vessel and its branches", vessel: "this vessel" }[extent],
    };
  }

  return {
    hover(shapes, position, event) {
      aim = aimAt(shapes, position, event);
      const hint = !aim ? "" : aim.to === "excluded" ? `Click to exclude ${aim.what}` : `Click to make ${aim.what} ${ONE[aim.to]}`;
      return { hint, cursor: aim ? "pointer" : "", look: String(aim?.segments) };
    },

    click(shapes, position, event) {
      const { segments, to } = aimAt(shapes, position, event) ?? {};
      if (segments) send(report.row, { kind: "vessel", segments, class: to }, to === "excluded" ? "excluding a vessel" : `making a vessel ${ONE[to]}`);
    },

    draw({ segments, labels }, context, pixel) {
      for (const [colour, margin] of [["#fff", 6], [null, 1]]) {
        for (const segment of aim?.segments ?? []) {
          const points = pointsOf(segments[segment]);
          stroke(context, pathOf(points), colour ?? COLOURS[CLASSES[labels[segment]]] ?? "#777", 2 * points[points.length >> 1].radius + margin * pixel);
        }
      }
    },
  };
}

export const sixTool = {
  /** Whether a click would put a vessel in, or null if there is none to click. */
  aim({ segments }, position, event) {
    const segment = position ? lineAt(segments, position, event) : -1;
    return segment < 0 ? null : !report.state.six.includes(segment);
  },

  hover(shapes, position, event) {
    const among = this.aim(shapes, position, event);
    return among === null ? { hint: "" } : { hint: among ? "Click to put this vessel into the six" : "Click to take this vessel out of the six", cursor: "pointer" };
  },

  click(shapes, { x, y }, event) {
    const among = this.aim(shapes, { x, y }, event);
    if (among !== null) send(report.row, { kind: "six", points: [{ x, y }], among }, among ? "putting a vessel into the six" : "taking a vessel out of the six");
  },
};

export function stretchTool() {
  let start = null, pointer = null;
  const onMarked = ({ setAside }, position) => !start && position && setAside.some((line) => gapTo(line, position) < 3 / report.view.zoom);
  return {
    cancel() {
      const started = Boolean(start);
      start = null;
      return started;
    },

    hover(shapes, position, event) {
      pointer = position;
      if (onMarked(shapes, position)) return { hint: "Click to measure this stretch again", cursor: "pointer" };
      const hint = start ? "Click its other end, or press Esc" : position ? "Click one end of the stretch" : "";
      return { hint, cursor: position && lineAt(shapes.segments, position, event) >= 0 ? "crosshair" : "", look: start && position };
    },

    click(shapes, { x, y }, event) {
      const point = { x, y };
      if (onMarked(shapes, point)) return void send(report.row, { kind: "measure-again", points: [point] }, "measuring a stretch again");
      if (lineAt(shapes.segments, point, event) < 0) return;
      // A second click on the first takes it back, as a finger has no Esc.
      if (start && apart(start, point) > reachOf(event) / 2) send(report.row, { kind: "set-aside", points: [start, point] }, "setting a stretch aside");
      start = start ? null : point;
    },

    draw(_shapes, context, pixel) {
      if (!start) return;
      if (pointer) stroke(context, pathOf([start, pointer]), "#fff8", pixel, [3 * pixel, 5 * pixel]);
      stroke(context, circle(start, 6 * pixel), "#000", 4.5 * pixel);
      stroke(context, circle(start, 6 * pixel), COLOURS.aside, 2.5 * pixel);
    },
  };
}
