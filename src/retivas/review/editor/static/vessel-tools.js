// The tools that work on vessels: classing one, tracing one, and setting a stretch aside.
//
// A tool has `hover`, which gives the hint and cursor for a position, and may have `click`, `grab`, `nudge`, `draw`
// and `cancel`. Each is given the eye's shapes as they will be once the edits that are on their way are saved.
/* global report */
import { control } from "./markup.js";
import { send } from "./saving.js";

const { CLASSES, COLOURS, pointsOf, pathOf, stroke, circle, gapTo } = report.drawing;
const ONE = { artery: "an artery", vein: "a vein" };

/** How near a pointer must come, in the photograph's pixels. */
export const reachOf = ({ pointerType }) => (pointerType === "touch" ? 18 : 10) / report.view.zoom;

/** The number of the line that is nearest to a position and within reach, or -1. */
function lineAt(lines, position, event) {
  const gaps = lines.map((line) => gapTo(line, position)), least = Math.min(...gaps);
  return least < reachOf(event) ? gaps.indexOf(least) : -1;
}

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

/** A tool that takes two clicks. `allows` may refuse the place of either. */
function twoClickTool({ colour, thing, edit, words, allows = () => true }) {
  let start = null, pointer = null;
  return {
    get started() { return Boolean(start); },

    cancel() {
      const started = Boolean(start);
      start = null;
      return started;
    },

    hover(shapes, position, event) {
      pointer = position;
      const hint = start ? "Click its other end, or press Esc" : position ? `Click one end of ${thing}` : "";
      return { hint, cursor: position && allows(shapes, position, event) ? "crosshair" : "", look: start && position };
    },

    click(shapes, position, event) {
      if (!allows(shapes, position, event)) return;
      if (!start) return void (start = position);
      // A second click on the first takes it back, as a finger has no Esc.
      if (Math.hypot(position.x - start.x, position.y - start.y) > reachOf(event) / 2) {
        send(report.row, { ...edit, ...start, toX: position.x, toY: position.y }, words);
      }
      start = null;
    },

    draw(_shapes, context, pixel) {
      if (!start) return;
      if (pointer) stroke(context, pathOf([start, pointer]), "#fff8", pixel, [3 * pixel, 5 * pixel]);
      stroke(context, circle(start, 6 * pixel), "#000", 4.5 * pixel);
      stroke(context, circle(start, 6 * pixel), colour, 2.5 * pixel);
    },
  };
}

export const tracingTool = (kind) =>
  twoClickTool({ colour: COLOURS[kind], thing: `the missed ${kind}`, edit: { kind: "trace", class: kind }, words: `tracing ${ONE[kind]}` });

export function stretchTool() {
  const marking = twoClickTool({
    colour: COLOURS.aside, thing: "the stretch", edit: { kind: "set-aside" }, words: "setting a stretch aside",
    allows: ({ segments }, position, event) => lineAt(segments, position, event) >= 0,
  });
  const onMarked = ({ setAside }, position) => !marking.started && position && setAside.some((line) => gapTo(line, position) < 3 / report.view.zoom);
  return {
    ...marking,
    hover: (shapes, position, event) =>
      (onMarked(shapes, position) ? { hint: "Click to measure this stretch again", cursor: "pointer" } : marking.hover(shapes, position, event)),
    click: (shapes, position, event) =>
      (onMarked(shapes, position) ? send(report.row, { kind: "measure-again", ...position }, "measuring a stretch again") : marking.click(shapes, position, event)),
  };
}
