// The editor: what `retivas review` adds to the report's page, through the hooks that its extension.js declares.
/* global report */
import "./exporting.js";
import { discTool, foveaTool, held, release } from "./landmark-tools.js";
import { control } from "./markup.js";
import { catchUp, loadAhead, loadEye, saving, send, settled } from "./saving.js";
import { ask } from "./server.js";
import { showStatus } from "./status.js";
import { classingTool, stretchTool, tracingTool } from "./vessel-tools.js";

const { say, onPress } = report.dom;
const TOOLS = {
  ...Object.fromEntries(["swap", "artery", "vein", "excluded"].map((name) => [name, classingTool(name)])),
  "trace-artery": tracingTool("artery"), "trace-vein": tracingTool("vein"), aside: stretchTool(), disc: discTool, fovea: foveaTool,
};
const NUDGES = {
  "shift+arrowleft": [-1, 0, 0], "shift+arrowright": [1, 0, 0], "shift+arrowup": [0, -1, 0], "shift+arrowdown": [0, 1, 0],
  "[": [0, 0, -1], "]": [0, 0, 1],
};
/** By key: what it does. */
const keys = new Map();
let tool = TOOLS.swap, pointer = { position: null, event: {} }, look = null, openRow = null;

/** The open eye's shapes as they will be when its edits are saved, or null if it cannot be edited now. */
function expected() {
  if (!report.state?.revision) return null;
  const shapes = { ...report.state.shapes };
  for (const { row, edit } of [...saving.pending, ...(held ? [{ row: held.row, edit: { kind: held.kind, ...held.place } }] : [])]) {
    if (row !== report.row) continue;
    const { kind, ...place } = edit;
    if (kind === "disc" || kind === "fovea") shapes[kind] = place;
    if (kind === "vessel") shapes.labels = shapes.labels.map((label, at) => (edit.segments.includes(at) ? report.drawing.CLASSES.indexOf(edit.class) : label));
  }
  return shapes;
}

function hover(position = pointer.position, event = pointer.event) {
  pointer = { position, event };
  const shapes = expected();
  if (!shapes) return;
  const now = tool.hover(shapes, position, event);
  report.hint(now.hint, now.cursor);
  if (now.look !== look) report.redraw();
  look = now.look;
}

function choose(name) {
  tool.cancel?.();
  tool = TOOLS[name];
  for (const button of control("tools").children) button.setAttribute("aria-pressed", String(button.dataset.tool === name));
  for (const help of control("tool-help").children) help.hidden = !help.dataset.tools.split(" ").includes(name);
  hover();
  report.redraw();
}

function refresh() {
  if (report.row !== openRow) {
    tool.cancel?.();
    pointer = { position: null, event: {} };
  }
  openRow = report.row;
  showStatus();
  hover();
  report.redraw();
}

/** Accept, reject, undo or redo. */
async function decide(kind) {
  const { row } = report;
  if (row.status === "failed") return say("This image could not be analysed, so there is nothing to review.");
  if (held?.byKey) release();
  const answer = await send(row, { kind }, `${kind}ing`);
  if (answer && (kind === "undo" || kind === "redo")) say(answer.did ? `${kind === "undo" ? "Undid" : "Redid"} ${answer.did}.` : `There is nothing to ${kind}.`);
}

function key(name, event) {
  const shapes = expected();
  if (Object.hasOwn(NUDGES, name) && tool.nudge) {
    if (shapes) tool.nudge(shapes, ...NUDGES[name]);
    return true;
  }
  if (name === "escape" && tool.cancel?.()) {
    refresh();
    return true;
  }
  if (keys.has(name) && !event.repeat) keys.get(name)();
  return keys.has(name);
}

for (const button of control("tools").children) {
  onPress(button, () => choose(button.dataset.tool));
  keys.set(button.querySelector("kbd").textContent.toLowerCase(), () => choose(button.dataset.tool));
}
for (const [kind, ...names] of [["accept", "enter"], ["reject", "r"], ["undo", "u", "ctrl+z"], ["redo", "shift+u", "ctrl+shift+z", "ctrl+y"]]) {
  onPress(control(kind), () => decide(kind), { once: true });
  for (const name of names) keys.set(name, () => decide(kind));
}

report.extend({
  firstView: "eye",
  start: () => catchUp().catch((error) => say(error.message, true)),
  loadEye,
  loadAhead,
  // The server makes the shapes that the report lacks or has out of date.
  async loadShapes(row) {
    const known = saving.edited.has(row) ? null : await report.loadShapes(row);
    return known ?? (row.status === "failed" ? null : ask("shapes", { folder: row.folder }).then(({ name }) => report.loadData(name)).catch(() => null));
  },
  methods: () => (saving.edited.size || saving.pending.length ? settled().then(() => ask("methods")).then(({ methods }) => methods) : null),
  changed: refresh,
  adjust: (shapes) => expected() ?? shapes,
  draw: (context, pixel) => expected() && tool.draw(expected(), context, pixel),
  hover,
  grab: (position, event) => (expected() && tool.grab?.(expected(), position, event)) || null,
  click(position, event) {
    if (expected()) tool.click(expected(), position, event);
    refresh();
  },
  key,
});
saving.onChange = refresh;
choose("swap");

for (const ending of ["keyup", "blur"]) addEventListener(ending, () => held?.byKey && release());
for (const change of ["keydown", "keyup"]) addEventListener(change, (event) => pointer.position && hover(pointer.position, event));
addEventListener("focus", () => catchUp().catch(() => {}));
addEventListener("beforeunload", (event) => saving.pending.length + saving.failed.length && event.preventDefault());
