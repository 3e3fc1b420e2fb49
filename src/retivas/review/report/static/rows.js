// The run's rows: loading them, and what the page works out from them.
/* global $, make */
/* exported run, rows, loadData, loadRows, loadCells, loadShapes, loadPicture, updateRow, MEASURES, titleOf, isBlank */
/* exported fixed, spreads, refreshSpreads, comparable, outlying, doubt, flagsOf, tally, SHOW, badges, whyNoPicture */
"use strict";

const run = JSON.parse($("#run").textContent);
const rows = [];
const CHANGED = "This report has changed, or is incomplete. Reload the page.";

function loadScript(address) {
  return new Promise((resolve, reject) => {
    const script = make("script", { src: `${address}?${run.stamp}` });
    script.onload = () => { script.remove(); resolve(script.data); };
    script.onerror = () => { script.remove(); reject(new Error(CHANGED)); };
    document.head.append(script);
  });
}

const loadData = (name) => loadScript(`data/${name}`);
const fileOf = (row, name) => `../${row.folder.split("/").map(encodeURIComponent).join("/")}/${name}`;

async function loadRows() {
  const names = run.numbers;
  // Copies of one object share a layout, which makes every later pass over them several times faster.
  const blank = JSON.parse(JSON.stringify({
    number: 0, id: "", folder: "", shapes: "", reason: "", status: "", verdict: "", flags: "", corrected: false,
    ...Object.fromEntries(names.map((name) => [name, null])),
  }));
  for (const part of await Promise.all(run.indexes.map(loadData))) {
    for (const entry of part.rows) {
      const row = Object.assign({ ...blank }, part.states[entry[4]]);
      [row.id, row.folder, row.shapes, row.reason] = entry;
      for (let at = 0; at < names.length; at++) row[names[at]] = entry[5 + at];
      row.number = rows.push(row) - 1;
    }
  }
}

/** Give a row the `reason`, state and numbers that it has after an edit. Says whether any differs. */
function updateRow(row, entry) {
  const differs = Object.keys(entry).some((name) => row[name] !== entry[name]);
  spreadsAreOld ||= differs;
  Object.assign(row, entry);
  return differs;
}

/** Every column of a row, as text. */
async function loadCells(row) {
  const packed = (await loadData(`rows-${Math.floor(row.number / run.rowsPerFile)}.js`))[row.number % run.rowsPerFile] ?? [];
  const texts = Array.isArray(packed) ? packed : packed.split("|"), cells = Object.create(null);
  run.columns.forEach((name, at) => (cells[name] = texts[at]));
  if (cells.id !== row.id) throw new Error(CHANGED);
  return cells;
}

/** A row's geometry with its corrections, or null. The folder's own file shows the automatic result. */
async function loadShapes(row) {
  if (row.status === "failed" || (row.corrected && !row.shapes)) return null;
  return (row.shapes ? loadData(row.shapes) : loadScript(fileOf(row, "shapes.js"))).catch(() => null);
}

/** One of a row's pictures, or null. */
async function loadPicture(row, name) {
  if (row.status === "failed") return null;
  const picture = Object.assign(new Image(), { src: `${fileOf(row, name)}?${run.stamp}` });
  await picture.decode().catch(() => null);
  return picture.naturalWidth ? picture : null;
}

/** In a few words, and in full. */
function whyNoPicture(row) {
  if (row.status === "failed") return ["No picture", "This image could not be analysed."];
  if (run.tablesOnly) return ["Tables only", "This run kept no pictures. To see and correct this image, analyse it without --tables-only."];
  return ["Images folder missing", `The folder ${row.folder} is missing, or lacks its pictures. The report finds them in the images folder beside it, so copy the whole output folder.`];
}

// Label, unit and decimal places.
const MEASURES = {
  avr: ["AVR", "", 3],
  crae_um: ["CRAE", "µm", 1],
  crve_um: ["CRVE", "µm", 1],
  crae_px: ["CRAE", "px", 2],
  crve_px: ["CRVE", "px", 2],
  tortuosity_artery: ["Artery tortuosity", "", 3],
  tortuosity_vein: ["Vein tortuosity", "", 3],
  fractal_dimension: ["Fractal dimension", "", 3],
  vessel_density: ["Vessel density", "", 3],
  quality: ["Image quality", "", 2],
};
const MEASURE_NAMES = Object.keys(MEASURES);
const titleOf = (name) => MEASURES[name][0] + (MEASURES[name][1] && ` (${MEASURES[name][1]})`);
const isBlank = (value) => value === null || value === undefined || value === "";
const fixed = (name, value) => Number(value).toFixed(MEASURES[name][2]);

/** Pixels of different cameras do not compare, so they count only where a row has no microns. */
const comparable = (row, name) => (MICRONS[name] && row[MICRONS[name]] !== null ? null : row[name]);
const MICRONS = { crae_px: "crae_um", crve_px: "crve_um" };

let knownSpreads = null, spreadsAreOld = false;

/** Sorting every value again after each edit would slow a grader, so it waits until the eye is left. */
function refreshSpreads() {
  if (spreadsAreOld) [knownSpreads, spreadsAreOld] = [null, false];
}

/** By measure: its sorted values, quartiles and Tukey's fences. */
const spreads = () => (knownSpreads ??= Object.fromEntries(MEASURE_NAMES.map((name) => [name, spreadOf(name)])));

function spreadOf(name) {
  const all = new Float64Array(rows.length);
  let count = 0;
  for (const row of rows) if (comparable(row, name) !== null) all[count++] = row[name];
  const values = all.subarray(0, count).sort();
  const [first, median, third] = [0.25, 0.5, 0.75].map((share) => {
    const at = share * (values.length - 1);
    return values[Math.floor(at)] + (values[Math.ceil(at)] - values[Math.floor(at)]) * (at % 1);
  });
  const reach = values.length < 8 ? Infinity : 1.5 * (third - first);
  return { values, first, median, third, low: first - reach, high: name === "quality" ? Infinity : third + reach };
}

/** `low`, `high`, or nothing if a row's value is within the fences. */
function outlying(row, name) {
  const value = comparable(row, name), { low, high } = spreads()[name];
  return value === null ? "" : value < low ? "low" : value > high ? "high" : "";
}

const knownFlags = new Map();

function flagsOf({ flags }) {
  if (!knownFlags.has(flags)) knownFlags.set(flags, flags ? flags.split(";") : []);
  return knownFlags.get(flags);
}

/** Each key that `keysOf` gives for any row, with its number of rows, the commonest first. */
function tally(keysOf) {
  const counts = new Map();
  for (const row of rows) for (const key of keysOf(row)) counts.set(key, (counts.get(key) ?? 0) + 1);
  return [...counts].sort((one, other) => other[1] - one[1]);
}

const AGAIN = { correction_waiting: "correction not applied", correction_partial: "correction applied in part", acceptance_outdated: "changed since accepted" };
const needsAnotherLook = (row) => !row.verdict && flagsOf(row).some((flag) => flag in AGAIN);

/** Corrections that need another look come first, and what needs no look comes last. Each ground adds at most 1. */
function doubt(row) {
  if (row.status === "failed") return -20;
  const uncertainty = row.avr === null ? 1 : Math.min((row.avr_sd ?? 0) / row.avr / 0.15, 1);
  const disagreement = run.byColour ? 0 : Math.min((row.av_disagreement ?? 0) / 0.5, 1);
  return 1 - (row.quality ?? 0) + uncertainty + disagreement + (row.verdict ? -10 : needsAnotherLook(row) ? 10 : 0);
}

/** What the gallery can show: its name in the menu, and which rows. */
const SHOW = {
  all: ["All images", () => true],
  unreviewed: ["Not yet reviewed", (row) => !row.verdict && row.status !== "failed"],
  outlier: ["Outliers", (row) => MEASURE_NAMES.some((name) => outlying(row, name))],
  ok: ["Gradable", (row) => row.status === "ok"],
  avr: ["With an AVR", (row) => row.avr !== null],
  "no-avr": ["Gradable, without an AVR", (row) => row.status === "ok" && row.avr === null],
  ungradable: ["Ungradable", (row) => row.status === "ungradable" && row.verdict !== "rejected"],
  failed: ["Failed", (row) => row.status === "failed"],
  corrected: ["Corrected", (row) => row.corrected && row.verdict !== "rejected"],
  accepted: ["Accepted", (row) => row.verdict === "accepted"],
  rejected: ["Rejected", (row) => row.verdict === "rejected"],
  unapplied: ["Needing another look", needsAnotherLook],
};

function badges(row) {
  const badge = (kind, text, title = "") => make("span", { class: `badge ${kind}`, title }, text);
  const inSentence = (label) => label.replace(/^[A-Z](?=[a-z])/, (first) => first.toLowerCase());
  return [
    ...["failed", "ungradable", "rejected", "accepted", "corrected"].filter((kind) => SHOW[kind][1](row)).map((kind) => badge(kind, kind)),
    ...flagsOf(row).filter((flag) => flag in AGAIN).map((flag) => badge("failed", AGAIN[flag])),
    ...MEASURE_NAMES.filter((name) => outlying(row, name)).map((name) =>
      badge("outlier", `${outlying(row, name)} ${inSentence(MEASURES[name][0])}`, `An outlier: the run's median is ${fixed(name, spreads()[name].median)}`)),
  ];
}
