// The tools that show their work before it is saved: tracing a vessel, and moving a vessel's edges.
/* global report */
import { control } from "./markup.js";
import { send, settled } from "./saving.js";
import { ask } from "./server.js";
import { apart, beside, lineAt, ONE, reachOf, withNormals } from "./vessel-tools.js";

const { COLOURS, pointsOf, pathOf, stroke, circle } = report.drawing, { setEnabled, onPress } = report.dom;
const WIDTH_STEP = 0.015, NARROWEST = 0.5;

/** The one draft, or null. It has a `row`, the `points` clicked, and a `kind` if it is a trace. */
let draft = null;
export const drafting = { onChange: () => {}, get active() { return Boolean(draft); }, get drawn() { return Boolean(draft?.line); } };

/** Ask for the draft's `line`, and the offsets of its `edges` from that. Edges that were moved keep their width. */
function follow(action) {
  const own = draft, points = own.points;
  own.line = own.fault = null;
  settled().then(() => ask(action, { folder: own.row.folder, points, class: own.kind })).then((answer) => {
    if (points !== own.points) return;
    const line = pointsOf(answer.line), radius = own.byHand ? (own.edges[1] - own.edges[0]) / 2 : line[0].radius;
    Object.assign(own, answer, { line: withNormals(line), edges: [-radius, radius] });
    if (!own.kind && own === draft) report.lookAt([answer.line]);
  }, (error) => { if (points === own.points) own.fault = error.message; }).then(drafting.onChange);
}

/** How far a position is aside of the draft's line, or null if it lies beyond an end. */
function offsetOf(position) {
  const gaps = draft.line.map((point) => apart(point, position)), at = gaps.indexOf(Math.min(...gaps)), { x, y, right, down } = draft.line[at];
  const offset = (position.x - x) * right + (position.y - y) * down;
  return gaps[at] > Math.abs(offset) + 2 * apart(draft.line[0], draft.line[1] ?? draft.line[0]) ? null : offset;
}

/** The number of the edge that the pointer could take hold of, or -1. */
function edgeAt(position, event) {
  const offset = draft?.line && position ? offsetOf(position) : null;
  if (offset === null) return -1;
  const gaps = draft.edges.map((edge) => Math.abs(edge - offset)), least = Math.min(...gaps);
  return least < reachOf(event) ? gaps.indexOf(least) : -1;
}

function moveEdges(edges) {
  if (edges[1] - edges[0] >= NARROWEST) Object.assign(draft, { edges, byHand: true });
  drafting.onChange();
}

function widen(sign) {
  const step = draft?.line && sign * WIDTH_STEP * (draft.edges[1] - draft.edges[0]);
  if (step) moveEdges([draft.edges[0] - step, draft.edges[1] + step]);
}

function setPoints(points) {
  Object.assign(draft, { points, order: draft.order.filter((point) => points.includes(point)), line: null, fault: null });
  if (!points.length) draft = null;
  else if (points.length > 1) follow("follow");
}

function back() {
  if (draft?.kind) setPoints(draft.points.filter((point) => point !== draft.order.at(-1)));
  drafting.onChange();
}

const canSave = ({ line, kind, shows, byHand }) => Boolean(line) && (byHand || Boolean(kind && shows));

/** A line that is still on its way is not saved unseen. */
function save() {
  if (!draft || !canSave(draft)) return;
  const { row, kind, points, edges, byHand } = draft, width = byHand ? edges[1] - edges[0] : null;
  draft = null;
  if (kind) send(row, { kind: "trace", class: kind, points, width }, `tracing ${ONE[kind]}`);
  else send(row, { kind: "width", points, width }, "setting a width");
}

function cancel() {
  const was = Boolean(draft);
  draft = null;
  return was;
}

function wordsFor({ kind, points, line, fault, shows, measured, byHand, edges }) {
  if (fault) return `${fault[0].toUpperCase()}${fault.slice(1)}.`;
  if (!line) return kind && points.length < 2 ? "Click the vessel's other end." : "Looking…";
  const width = report.run.masked ? "" : ` to ${(edges[1] - edges[0]).toFixed(1)} px`;
  if (byHand) return `The width is set by hand${width}.`;
  if (!kind) return "Drag each edge to where the vessel is half as dark as in its middle.";
  if (!shows) return "No vessel can be made out. Click more points, or drag its edges if you see one.";
  return measured ? "Click more points wherever the line strays." : "It is too pale to measure. Drag its edges, or it will only join other vessels up.";
}

export function showDraft() {
  [control("draft").hidden, control("question").hidden] = [!draft, Boolean(draft)];
  if (!draft) return;
  control("draft-words").textContent = wordsFor(draft);
  control("draft-back").hidden = !draft.kind;
  for (const id of ["narrower", "wider"]) setEnabled(control(id), Boolean(draft.line));
  setEnabled(control("draft-save"), canSave(draft));
}

const common = {
  cancel,

  key(name, event) {
    const action = draft && { "[": () => widen(-1), "]": () => widen(1), backspace: back, enter: () => event.repeat || save() }[name];
    action?.();
    return Boolean(action);
  },

  grab(shapes, start, event) {
    const tool = this, edge = edgeAt(start, event), own = draft, { edges, byHand } = own ?? {};
    return edge >= 0 && {
      move(position) {
        const offset = own === draft && own.line ? offsetOf(position) : null;
        if (offset !== null) moveEdges(edges.map((old, at) => (at === edge ? old + offset - offsetOf(start) : old)));
      },
      drop() {},
      // A press that does not move is a click. A finger's may begin a pinch instead.
      cancel() {
        if (own.edges === edges && event.pointerType !== "touch") tool.click(shapes, start, event);
        else Object.assign(own, { edges, byHand });
        drafting.onChange();
      },
    };
  },

  draw(_shapes, context, pixel) {
    if (!draft) return;
    const { line, edges, kind, points, shows, byHand } = draft, colour = COLOURS[kind] ?? "#fff";
    for (const offset of line ? edges : []) {
      const edge = beside(line, offset), path = pathOf(edge), handle = pathOf([edge[edge.length >> 1]]);
      stroke(context, handle, "#000", 8 * pixel);
      stroke(context, handle, colour, 6 * pixel);
      stroke(context, path, "#0008", 2.6 * pixel);
      stroke(context, path, colour, 1.2 * pixel, kind && !shows && !byHand ? [4 * pixel, 4 * pixel] : []);
    }
    for (const point of kind ? points : []) {
      stroke(context, circle(point, 4 * pixel), "#000", 4 * pixel);
      stroke(context, circle(point, 4 * pixel), colour, 2 * pixel);
    }
  },
};

const onEdge = (position, event) => edgeAt(position, event) >= 0 && { hint: "Drag to move this edge", cursor: "move" };

export const tracingTool = (kind) => ({
  ...common,
  hover: (_shapes, position, event) => onEdge(position, event) || { hint: position ? `Click a point on the missed ${kind}` : "", cursor: "crosshair" },

  /** A further point goes wherever it makes the least detour. */
  click(_shapes, { x, y }) {
    draft ??= { row: report.row, kind, points: [], order: [] };
    const { points } = draft, point = { x, y };
    const detours = [...points, null].map((next, at) => {
      const ends = [points[at - 1], next].filter(Boolean);
      return ends.reduce((sum, end) => sum + apart(end, point), 0) - (ends.length > 1 ? apart(...ends) : 0);
    });
    const at = detours.lastIndexOf(Math.min(...detours));
    draft.order.push(point);
    setPoints([...points.slice(0, at), point, ...points.slice(at)]);
  },
});

export const edgesTool = {
  ...common,
  hover: ({ segments }, position, event) =>
    onEdge(position, event) || (position && !draft?.byHand && lineAt(segments, position, event) >= 0 ? { hint: "Click to move this vessel's edges", cursor: "pointer" } : { hint: "" }),

  click({ segments }, { x, y }, event) {
    if (draft?.byHand || lineAt(segments, { x, y }, event) < 0) return;
    draft = { row: report.row, points: [{ x, y }] };
    follow("stretch");
  },
};

for (const [id, action] of Object.entries({ narrower: () => widen(-1), wider: () => widen(1), "draft-back": back, "draft-cancel": cancel, "draft-save": save })) {
  onPress(control(id), () => { action(); drafting.onChange(); });
}
