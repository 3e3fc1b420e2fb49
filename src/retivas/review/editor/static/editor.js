// The editor: what `retivas review` adds to the report's page. The server keeps every edit and does all measuring.
"use strict";

const CLASS_NAMES = ["excluded", "artery", "vein", "crossing", "unclassified"];
const REACH = 10;  // how near a click must come, in screen pixels

async function ask(action, body) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`../api/${action}`, request).catch(() => {
    throw new Error("The editor's server has stopped. Earlier edits are kept. Run retivas review again and open its new address.");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

const editor = {
  tool: "swap",
  pointer: null,
  /** The segments that a click would change, and the class that they would get. */
  aim: null,
  /** Edits go to the server one at a time, in order. */
  queue: Promise.resolve(),
  waiting: 0,

  get editable() { return Boolean(eye.state?.segments && viewer.scene); },

  choose(tool) {
    this.tool = tool;
    for (const button of $("#tools").children) button.ariaPressed = String(button.dataset.tool === tool);
    $("#disc-help").hidden = tool !== "disc";
    $("#vessel-help").hidden = tool === "disc";
    this.hover(this.pointer, {});
  },

  send(edit) {
    if (!this.editable) return;
    const { row, state: { result, segments, cells } } = eye;
    this.waiting++;
    document.body.classList.add("busy");
    $("#saved").textContent = "Saving…";
    this.queue = this.queue.then(async () => {
      try {
        const state = { segments, ...(await ask("edit", { folder: row.folder, result, ...edit })) };
        state.cells = { ...cells, ...state.cells };
        Object.assign(row, state.index, { edited: true });
        if (this.waiting === 1 && !this.nudging) await eye.show(row, state, Boolean(viewer.scene));
        $("#saved").textContent = state.trouble ? "Saved, but not in results.csv" : "Saved";
        if (state.trouble) say(state.trouble, true);
      } catch (error) {
        $("#saved").textContent = "Not saved";
        say(error.message, true);
        if (row === eye.row) route();
      }
      document.body.classList.toggle("busy", --this.waiting > 0);
    });
  },

  segmentAt({ x, y }) {
    let found = null, least = REACH / viewer.view.zoom;
    eye.state.segments.forEach(({ line, radius }, segment) => {
      for (let at = 1; at < line.length; at++) {
        const [x0, y0] = line[at - 1], right = line[at][0] - x0, down = line[at][1] - y0;
        const along = Math.min(Math.max(((x - x0) * right + (y - y0) * down) / (right ** 2 + down ** 2 || 1), 0), 1);
        const distance = Math.hypot(x - x0 - along * right, y - y0 - along * down) - radius;
        if (distance < least) [found, least] = [segment, distance];
      }
    });
    return found;
  },

  aimAt(position, { shiftKey, altKey, ctrlKey, metaKey }) {
    const segment = this.segmentAt(position), { labels, vessel, parent } = eye.state;
    if (segment === null) return null;
    const single = altKey || ctrlKey || metaKey;
    const included = (other) => vessel[other] === vessel[segment] || (shiftKey && parent[other] >= 0 && included(parent[other]));
    const from = CLASS_NAMES[labels[segment]];
    return {
      segments: single ? [segment] : [...labels.keys()].filter(included),
      to: this.tool !== "swap" ? this.tool : from === "artery" ? "vein" : "artery",
      what: single ? "this segment" : shiftKey ? "this vessel and its branches" : "this vessel",
    };
  },

  /** `rim` or `centre` where the disc tool can take hold. */
  discPart({ x, y }) {
    const { disc } = viewer.scene;
    if (this.tool !== "disc" || !disc) return null;
    const outside = (Math.hypot(x - disc.x, y - disc.y) - disc.diameter / 2) * viewer.view.zoom;
    return outside > REACH ? null : outside > -REACH ? "rim" : "centre";
  },

  hover(position, modifiers) {
    this.pointer = position;
    const live = position && this.editable, part = live && this.discPart(position), before = this.aim;
    this.aim = live && this.tool !== "disc" ? this.aimAt(position, modifiers) : null;
    const { what, to } = this.aim ?? {};
    $("#hint").textContent = !this.aim ? "" : to === "excluded" ? `Click to exclude ${what}` : `Click to class ${what} as ${to}`;
    viewer.stage.style.cursor = this.aim ? "pointer" : { rim: "nwse-resize", centre: "move" }[part] ?? (this.tool === "disc" ? "crosshair" : "");
    if (!position || String(before?.segments) !== String(this.aim?.segments) || this.tool === "disc") viewer.redraw();
  },

  grab(start) {
    const part = this.editable && this.discPart(start);
    if (!part) return null;
    const was = viewer.scene.disc, reach = ({ x, y }) => Math.hypot(x - was.x, y - was.y);
    const move = (now) => {
      viewer.scene.disc = part === "rim"
        ? { ...was, diameter: Math.max(was.diameter + 2 * (reach(now) - reach(start)), 1) }
        : { ...was, x: was.x + now.x - start.x, y: was.y + now.y - start.y };
      viewer.redraw();
    };
    return { move, drop: () => this.sendDisc() };
  },

  click(position, event) {
    if (!this.editable) return;
    if (this.tool === "disc") {
      viewer.scene.disc = { ...position, diameter: viewer.scene.disc?.diameter ?? viewer.scene.field / 6.4 };
      return this.sendDisc();
    }
    const aim = this.aimAt(position, event);
    if (!aim) return;
    // The next click may come before the answer does.
    for (const segment of aim.segments) eye.state.labels[segment] = CLASS_NAMES.indexOf(aim.to);
    this.send({ kind: "vessel", segments: aim.segments, class: aim.to });
  },

  sendDisc() {
    this.nudging = false;
    viewer.redraw();
    if (viewer.scene?.disc) this.send({ kind: "disc", ...viewer.scene.disc });
  },

  /** A key that is held down makes one edit, when it comes up. Steps are fiftieths of the diameter. */
  nudge(right, down, grow) {
    if (!this.editable) return;
    const { x, y, diameter } = viewer.scene.disc ?? { ...viewer.view, diameter: viewer.scene.field / 6.4 }, step = diameter / 50;
    viewer.scene.disc = { x: x + right * step, y: y + down * step, diameter: diameter + grow * step };
    this.nudging = true;
    viewer.redraw();
  },

  draw(context, pixel) {
    if (!this.editable) return;
    const { segments, labels } = eye.state, { disc } = viewer.scene;
    context.setLineDash([pixel, 5 * pixel]);
    labels.forEach((label, segment) => label || stroke(context, pathOf(segments[segment].line), "#fffb", 2 * pixel));
    context.setLineDash([]);
    for (const [colour, margin] of [["#fff", 6], [null, 1]]) {
      for (const segment of this.aim?.segments ?? []) {
        const { line, radius } = segments[segment];
        stroke(context, pathOf(line), colour ?? COLOURS[CLASS_NAMES[labels[segment]]] ?? "#777", 2 * radius + margin * pixel);
      }
    }
    if (this.tool === "disc" && disc) {
      const rim = new Path2D(), radius = disc.diameter / 2;
      rim.arc(disc.x, disc.y, radius, 0, 2 * Math.PI);
      stroke(context, rim, "#fff", 2 * pixel);
      for (const [right, down] of Object.values(ARROWS)) {
        const handle = pathOf([[disc.x + right * radius, disc.y + down * radius], [disc.x + right * radius + pixel / 9, disc.y + down * radius]]);
        stroke(context, handle, "#000", 12 * pixel);
        stroke(context, handle, "#fff", 9 * pixel);
      }
    }
  },

  refresh() {
    for (const button of $("#verdicts").children) button.disabled = !this.editable;
    $("#undo").disabled ||= !eye.state.edits;
    $("#accept").ariaPressed = String(eye.row.verdict === "accepted");
    $("#reject").ariaPressed = String(eye.row.verdict === "rejected");
    this.hover(null, {});
  },
};

{
  const { load, show } = eye, fromReport = picturesOf;
  eye.load = async (row) => {
    editor.refresh();
    $("#saved").textContent = "";
    if (row.status === "failed") return load(row);
    await editor.queue;
    const [cells, state] = await Promise.all([loadCells(row), ask("eye", { folder: row.folder })]);
    Object.assign(row, state.index);
    if (state.trouble) say(state.trouble, true);
    return { ...state, cells: { ...cells, ...state.cells } };
  };
  eye.show = async (...parts) => { await show.apply(eye, parts); editor.refresh(); };
  picturesOf = async (row) => (row.edited ? loadData((await ask("pictures", { folder: row.folder })).name) : fromReport(row));
}

viewer.tool = editor;
for (const element of document.querySelectorAll(".editing")) element.hidden = false;
$("#how-to-edit").hidden = true;
for (const button of $("#tools").children) {
  button.onclick = () => editor.choose(button.dataset.tool);
  keys.eye[button.querySelector("kbd").textContent.toLowerCase()] = button.onclick;
}
for (const [kind, ...shortcuts] of [["accept", "enter"], ["reject", "r"], ["undo", "u", "ctrl+z"]]) {
  $(`#${kind}`).onclick = () => editor.send({ kind });
  for (const key of shortcuts) keys.eye[key] = (event) => event.repeat || editor.send({ kind });
}
for (const [key, [right, down]] of Object.entries(ARROWS)) {
  const pan = keys.eye[`shift+${key}`];
  keys.eye[`shift+${key}`] = () => (editor.tool === "disc" ? editor.nudge(right, down, 0) : pan());
}
keys.eye["["] = () => editor.nudge(0, 0, -1);
keys.eye["]"] = () => editor.nudge(0, 0, 1);
addEventListener("keyup", () => editor.nudging && editor.sendDisc());
for (const change of ["keydown", "keyup"]) addEventListener(change, (event) => editor.pointer && editor.hover(editor.pointer, event));
addEventListener("beforeunload", (event) => editor.waiting && event.preventDefault());
$("#export").onclick = async () => {
  say("Exporting…");
  await editor.queue;
  say((await ask("export", {})).message);
};
editor.choose("swap");
if (!location.hash) history.replaceState(null, "", "#eye");
