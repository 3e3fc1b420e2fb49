// The editor: what `retivas review` adds to the report's page, through the hooks that its extension.js declares.
/* global report */
import { drafting, edgesTool, showDraft, tracingTool } from "./draft-tools.js";
import "./exporting.js";
import { takeOver } from "./handover.js";
import { discTool, foveaTool, held, release } from "./landmark-tools.js";
import { control } from "./markup.js";
import { answer, drawQuestion, lookAtQuestion, showQuestion } from "./question.js";
import { catchUp, loadAhead, loadEye, saving, send, settled } from "./saving.js";
import { ask, isGone } from "./server.js";
import { showStatus } from "./status.js";
import { classingTool, sixTool, stretchTool } from "./vessel-tools.js";

const { say, onPress } = report.dom, { pathOf, stroke } = report.drawing;
const TOOLS = {
  ...Object.fromEntries(["swap", "artery", "vein", "excluded"].map((name) => [name, classingTool(name)])),
  "trace-artery": tracingTool("artery"), "trace-vein": tracingTool("vein"), edges: edgesTool, six: sixTool, aside: stretchTool(),
  disc: discTool, fovea: foveaTool,
};
const NUDGES = {
  "shift+arrowleft": [-1, 0, 0], "shift+arrowright": [1, 0, 0], "shift+arrowup": [0, -1, 0], "shift+arrowdown": [0, 1, 0],
  "[": [0, 0, -1], "]": [0, 0, 1],
};
const BARE = { segments: [], labels: [], measured: [], setAside: [] };
/** By key: what it does. */
const keys = new Map([["c", () => drafting.active || answer(true)], ["k", () => drafting.active || answer(false)], ["g", () => { aiming = true; click(report.view, {}); }]]);
let tool = TOOLS.swap, pointer = { position: null, event: {} }, look = null, openRow = null;
/** Whether the keyboard has the aim, which is then the middle of the picture. */
let aiming = false;

/** The open eye's shapes as they will be when its edits are saved, or null if it cannot be edited now. */
function expected() {
  if (!report.state?.revision) return null;
  const shapes = { ...report.state.shapes };
  for (const { row, edit } of [...saving.pending, ...(held ? [{ row: held.row, edit: { kind: held.kind, points: [held.place], diameter: held.place.diameter } }] : [])]) {
    if (row !== report.row) continue;
    const { kind, points, diameter } = edit;
    if (kind === "disc" || kind === "fovea") shapes[kind] = { ...points[0], diameter };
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
  if (now.look !== look && !aiming) report.redraw();
  look = now.look;
}

function choose(name) {
  tool.cancel?.();
  tool = TOOLS[name];
  for (const button of control("tools").children) button.setAttribute("aria-pressed", String(button.dataset.tool === name));
  for (const help of control("tool-help").children) help.hidden = !help.dataset.tools.split(" ").includes(name);
  refresh();
}

/** A tool that acts on a click anywhere is put down when the work on an eye ends. */
const putDown = () => tool.nudge && choose("swap");

function click(position, event) {
  if (expected()) tool.click(expected(), position, event);
  refresh();
}

function draw(context, pixel) {
  const shapes = expected(), { x, y } = report.view, arm = 10 * pixel;
  if (!shapes) return;
  if (aiming) hover({ x, y }, {});
  if (!drafting.active) drawQuestion(context, pixel);
  tool.draw?.(shapes, context, pixel);
  const cross = pathOf([{ x, y: y - arm }, { x, y: y + arm }], pathOf([{ x: x - arm, y }, { x: x + arm, y }]));
  for (const [colour, width] of aiming ? [["#000", 3], ["#fff", 1]] : []) stroke(context, cross, colour, width * pixel);
}

function refresh() {
  if (report.row !== openRow) {
    [openRow, pointer, aiming] = [report.row, { position: null, event: {} }, false];
    tool.cancel?.();
    putDown();
  }
  showStatus();
  showQuestion();
  showDraft();
  hover();
  report.redraw();
}

/** Accept, reject, undo or redo. */
async function decide(kind) {
  const { row } = report;
  if (row.status === "failed") return say("This image could not be analysed, so there is nothing to review.");
  if (held?.byKey) release();
  if (drafting.active) return say("Save or cancel what you have drawn first.");
  const stepping = kind === "undo" || kind === "redo";
  if (!stepping) putDown();
  const done = await send(row, { kind }, `${kind}ing`);
  if (done && stepping) say(done.did ? `${kind === "undo" ? "Undid" : "Redid"} ${done.did}.` : `There is nothing to ${kind}.`);
}

function key(name, event) {
  const shapes = expected();
  if (Object.hasOwn(NUDGES, name) && tool.nudge) {
    if (shapes) tool.nudge(shapes, ...NUDGES[name]);
    return true;
  }
  aiming ||= name.startsWith("shift+arrow");
  if (tool.key?.(name, event) || (name === "escape" && tool.cancel?.())) {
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
  live: true,
  start: () => catchUp().then(takeOver).catch((error) => say(error.message, true)),
  loadEye,
  loadAhead,
  opened: lookAtQuestion,
  // The server makes the shapes that the report lacks or has out of date.
  async loadShapes(row) {
    const known = saving.edited.has(row) || report.run.masked || (report.run.apart && row.corrected) ? null : await report.loadShapes(row);
    return known ?? (row.status === "failed" ? null : ask("shapes", { folder: row.folder }).catch(() => null));
  },
  whyMissing: () => ask("export-progress").then(() => null, (error) => (isGone(error) ? `This cannot be shown, because ${error.message}.` : null)),
  methods: () => (!report.run.apart && (saving.edited.size || saving.pending.length) ? settled().then(() => ask("methods")).then(({ methods }) => methods) : null),
  changed: refresh,
  // A draft is judged against the bare photograph.
  adjust: (shapes) => ({ ...(expected() ?? shapes), ...(drafting.drawn && BARE) }),
  draw,
  hover(position, event) {
    if (aiming && position) report.redraw();
    aiming &&= !position;
    hover(position, event);
  },
  grab: (position, event) => (expected() && tool.grab?.(expected(), position, event)) || null,
  click,
  key,
});
drafting.onChange = saving.onChange = refresh;
choose("swap");

for (const ending of ["keyup", "blur"]) addEventListener(ending, () => held?.byKey && release());
for (const change of ["keydown", "keyup"]) addEventListener(change, (event) => pointer.position && hover(pointer.position, event));
addEventListener("focus", () => catchUp().catch(() => {}));
addEventListener("beforeunload", (event) => saving.pending.length + saving.failed.length && event.preventDefault());
