// The run and its rows: loading them, loading them again when they are newer, and knowing when they are out of date.
/* global make, extension, forgetSpreads */
/* exported run, rows, rowById, freshness, loadData, loadRun, putRows, updateRow, loadCells, loadShapes, loadPicture, whyNoPicture, textOf, flagsOf, notableOf, tally */
"use strict";

/** The content of data/run.js. */
const run = {};
const rows = [], byId = new Map();
const CHANGED = "This report has changed, or is incomplete. Reload the page.";

const freshness = {
  /** Whether a result or a correction has changed since the report's files were written. */
  stale: false,
  /** The entries that `updateRow` gave since then, by row. */
  edits: new Map(),
  /** Whether the changes and the study were worked out from other values than the rows now have. */
  get derivedAreOld() { return this.stale || this.edits.size > 0; },
};

function loadScript(address, stamp = run.stamp) {
  return new Promise((resolve, reject) => {
    const script = make("script", { src: `${address}?${stamp}` });
    script.onload = () => { script.remove(); resolve(script.data); };
    script.onerror = async () => { script.remove(); reject(new Error((await extension.whyMissing()) ?? CHANGED)); };
    document.head.append(script);
  });
}

const loadData = (name) => loadScript(`data/${name}`);
const loadUncached = (address) => loadScript(address, `${Date.now()}-${Math.random()}`);
const fileOf = (row, name) => `../${row.folder.split("/").map(encodeURIComponent).join("/")}/${name}`;

/** Load the run, and its rows unless they are the ones that the page has. Says whether anything differs. */
async function loadRun() {
  const about = await loadUncached("data/run.js"), newer = about.stamp !== run.stamp, wasOld = freshness.derivedAreOld;
  const load = (names) => Promise.all(names.map((name) => loadScript(`data/${name}`, about.stamp)));
  const [parts, changes] = newer ? await Promise.all([load(about.indexes), load(about.changes?.indexes ?? [])]) : [];
  const edits = [...freshness.edits];
  freshness.stale = !(await isCurrent(about));
  // Files that are current hold every edit that was made before they were checked.
  for (const [row, entry] of freshness.stale || (!about.stamps && !newer) ? [] : edits) if (freshness.edits.get(row) === entry) freshness.edits.delete(row);
  if (newer) {
    for (const name in run) delete run[name];
    Object.assign(run, about);
    takeRows(parts, changes);
  }
  return newer || wasOld !== freshness.derivedAreOld;
}

/** The results and the corrections each keep a stamp, which changes with them and travels with a copy or a backup. */
async function isCurrent({ stamps = {} }) {
  const found = await Promise.all(Object.keys(stamps).map((name) => loadUncached(`../${name}`).catch(() => null)));
  // A report that was copied without the run has nothing to be compared with.
  const alone = !extension.live && Boolean(Object.values(stamps)[0]) && found.every((stamp) => stamp === null);
  return alone || Object.values(stamps).every((stamp, at) => stamp === found[at]);
}

/** A row's value in one of the manifest's columns. The colon keeps such names apart from the page's own. */
const textOf = (row, column) => row[`:${column}`] ?? "";

// Copies of one object share a layout, which makes every later pass over them several times faster.
const blankRow = () => JSON.parse(JSON.stringify({
  number: 0, id: "", folder: "", shapes: "", reason: "", cause: "", status: "", verdict: "", flags: "", notable: "", corrected: false, change: null, cells: null, pool: "",
  ...Object.fromEntries([...run.numbers.map((name) => [name, null]), ...run.texts.map((name) => [`:${name}`, ""])]),
}));

/** A row that the page already has stays the same object, since the editor keeps its work by row. */
function takeRows(parts, changes) {
  const blank = blankRow(), known = new Map(byId);
  rows.length = 0;
  byId.clear();
  for (const part of parts) {
    const first = rows.length, states = part.states.map((state) => ({ ...blank, ...state }));
    part.id.forEach((id, at) => {
      const row = known.has(id) ? Object.assign(known.get(id), states[part.state[at]]) : { ...states[part.state[at]] };
      row.id = id;
      row.folder = part.folder[at];
      row.number = rows.push(row) - 1;
    });
    for (const [at, name] of Object.entries(part.shapes)) rows[first + Number(at)].shapes = name;
    for (const [name, values] of Object.entries(part.numbers)) values.forEach((value, at) => (rows[first + at][name] = value));
    for (const [name, { values, codes }] of part.texts.filter(([name]) => run.texts.includes(name))) {
      const key = `:${name}`;
      codes.forEach((code, at) => (rows[first + at][key] = values[code]));
    }
  }
  for (const row of rows) byId.set(row.id, row);
  for (const [id, eye, place, status, crae, crae_sd, crve, crve_sd] of changes.flat()) {
    if (byId.has(id)) byId.get(id).change = { eye, place, status, crae, crae_sd, crve, crve_sd };
  }
  for (const [row, entry] of freshness.edits) Object.assign(row, entry);
  forgetSpreads();
}

const rowById = (id) => byId.get(id);

/** Add rows that came with all their `cells`, or replace those with their ids. */
function putRows(entries) {
  const blank = blankRow();
  for (const entry of entries) {
    if (!byId.has(entry.id)) byId.set(entry.id, rows[rows.length] = { ...blank, number: rows.length });
    Object.assign(byId.get(entry.id), entry);
  }
  forgetSpreads();
}

/** Give a row the state and numbers that it has after an edit. Says whether any differs. */
function updateRow(row, entry) {
  if (Object.keys(entry).every((name) => row[name] === entry[name])) return false;
  freshness.edits.set(row, entry);
  Object.assign(row, entry);
  return true;
}

/** Every column of a row, as text. */
async function loadCells(row) {
  const cells = Object.assign(Object.create(null), row.cells);
  if (row.cells) return cells;
  const packed = (await loadData(`rows-${Math.floor(row.number / run.rowsPerFile)}.js`))[row.number % run.rowsPerFile] ?? [];
  const texts = Array.isArray(packed) ? packed : packed.split("|");
  run.columns.forEach((name, at) => (cells[name] = texts[at]));
  if (cells.id !== row.id) throw new Error(CHANGED);
  return cells;
}

/** A row's geometry with its corrections, or null. The folder's own file shows the automatic result, unless a grader's server answers for it. */
async function loadShapes(row) {
  if (row.status === "failed" || (row.corrected && !row.shapes && !run.masked && !run.apart)) return null;
  return (row.shapes ? loadData(row.shapes) : loadScript(fileOf(row, "shapes.js"))).catch(() => null);
}

/** One of a row's pictures, or null. */
async function loadPicture(row, name) {
  if (row.status === "failed") return null;
  const picture = Object.assign(new Image(), { src: `${fileOf(row, name)}?${run.stamp}` });
  await picture.decode().catch(() => null);
  return picture.naturalWidth ? picture : null;
}

/** Promises the cause in a few words, and in full. */
async function whyNoPicture(row) {
  if (row.status === "failed") return ["No picture", "This photograph could not be analysed."];
  if (run.tablesOnly) return ["Tables only", "This run kept no pictures. To see and correct this photograph, analyse it without --tables-only."];
  const words = await extension.whyMissing();
  if (words) return ["Not loaded", words];
  return ["Images folder missing", `The folder ${row.folder} is missing, or lacks its pictures. The report finds them in the images folder beside it, so copy the whole output folder.`];
}

const knownFlags = new Map();

function flagsOf({ flags }) {
  if (!knownFlags.has(flags)) knownFlags.set(flags, flags ? flags.split(";") : []);
  return knownFlags.get(flags);
}

/** Those of a row's flags that bear on its main values. */
const notableOf = (row) => flagsOf({ flags: row.notable });

/** Each key that `keysOf` gives for any row, with its number of rows, the commonest first. It gives one key or none, or a list that like rows share. */
function tally(keysOf) {
  const counts = new Map();
  for (const row of rows) {
    const keys = keysOf(row);
    if (keys) counts.set(keys, (counts.get(keys) ?? 0) + 1);
  }
  const single = new Map();
  for (const [keys, count] of counts) for (const key of [keys].flat()) single.set(key, (single.get(key) ?? 0) + count);
  return [...single].sort((one, other) => other[1] - one[1]);
}
