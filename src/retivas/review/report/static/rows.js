// The run's rows: loading them, and what the page works out from them. Users' text only ever becomes text nodes.
"use strict";

const $ = (selector) => document.querySelector(selector);
const run = JSON.parse($("#run").textContent);
const rows = [];

function make(tag, attributes = {}, ...children) {
  const svg = ["svg", "rect", "path", "text", "circle", "title"].includes(tag);
  const element = svg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function say(text, fault = false) {
  Object.assign($("#message"), { textContent: text, hidden: false, className: fault ? "fault" : "" });
  clearTimeout(say.timer);
  say.timer = setTimeout(() => ($("#message").hidden = true), 8000);
}

function loadData(name) {
  return new Promise((resolve, reject) => {
    const script = make("script", { src: `data/${name}?${run.stamp}` });
    script.onload = () => { script.remove(); resolve(script.data); };
    script.onerror = () => reject(new Error("This report has changed, or is incomplete. Reload the page."));
    document.head.append(script);
  });
}

const zip = (names, values) => {
  const named = Object.create(null);
  for (let at = 0; at < names.length; at++) named[names[at]] = values[at];
  return named;
};

async function loadRows() {
  // Copies of one object share a layout, which makes every later pass over them several times faster.
  const names = run.indexColumns, blank = JSON.parse(JSON.stringify({ number: 0, ...zip(names, names) }));
  for (const part of await Promise.all(run.indexes.map(loadData))) {
    for (const values of part) {
      const row = { ...blank, number: rows.length };
      for (let at = 0; at < values.length; at++) row[names[at]] = values[at];
      rows.push(row);
    }
  }
  findFences();
}

/** Every column of a row, as text. */
async function loadCells(row) {
  const part = await loadData(`rows-${Math.floor(row.number / run.rowsPerFile)}.js`);
  const cells = zip(run.columns, part[row.number % run.rowsPerFile] ?? []);
  if (cells.id !== row.id) throw new Error("This report has changed. Reload the page.");
  return cells;
}

const fileOf = (row, name) => `../${row.folder.split("/").map(encodeURIComponent).join("/")}/${name}?${run.stamp}`;

/** Where a row's `av` and `overlay` pictures are, with its corrections. */
let picturesOf = async (row) =>
  row.pictures ? loadData(row.pictures) : { av: fileOf(row, "av.png"), overlay: fileOf(row, "overlay.jpg") };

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
const titleOf = (name) => MEASURES[name][0] + (MEASURES[name][1] && ` (${MEASURES[name][1]})`);
const isBlank = (value) => value === null || value === undefined || value === "";
const fixed = (name, value) => Number(value).toFixed(MEASURES[name][2]);
const counted = (count) => count.toLocaleString("en");

/** By measure: its sorted values, quartiles and Tukey's fences. */
const spreads = {};

/** Pixels of different cameras do not compare, so they count only where a row has no microns. */
const valueOf = (row, name) => (MICRONS[name] && row[MICRONS[name]] !== null ? null : row[name]);
const MICRONS = { crae_px: "crae_um", crve_px: "crve_um" };

function findFences() {
  for (const name in MEASURES) {
    const all = new Float64Array(rows.length);
    let count = 0;
    for (const row of rows) if (valueOf(row, name) !== null) all[count++] = row[name];
    const values = all.subarray(0, count).sort();
    const [first, median, third] = [0.25, 0.5, 0.75].map((share) => {
      const at = share * (values.length - 1);
      return values[Math.floor(at)] + (values[Math.ceil(at)] - values[Math.floor(at)]) * (at % 1);
    });
    const reach = values.length < 8 ? Infinity : 1.5 * (third - first);
    spreads[name] = { values, first, median, third, low: first - reach, high: third + reach };
  }
}

function isOutlier(row, name) {
  const value = valueOf(row, name);
  return value !== null && (value < spreads[name].low || value > spreads[name].high);
}

/** Each ground for doubt, from 0 to 1. */
function doubts(row) {
  return {
    quality: 1 - (row.quality ?? 0),
    uncertainty: row.avr === null ? 1 : Math.min((row.avr_sd ?? 0) / row.avr / 0.15, 1),
    disagreement: Math.min((row.av_disagreement ?? 0) / 0.5, 1),
  };
}

/** Corrections that no longer apply come first, and what needs no look comes last. */
function doubt(row) {
  if (row.status === "failed") return -20;
  const { quality, uncertainty, disagreement } = doubts(row);
  return quality + uncertainty + disagreement + (row.verdict ? -10 : row.unapplied ? 10 : 0);
}

const SHOW = {
  all: () => true,
  unreviewed: (row) => !row.verdict && row.status !== "failed",
  outlier: (row) => Object.keys(MEASURES).some((name) => isOutlier(row, name)),
  ok: (row) => row.status === "ok",
  ungradable: (row) => row.status === "ungradable" && row.verdict !== "rejected",
  failed: (row) => row.status === "failed",
  corrected: (row) => row.corrected && row.verdict !== "rejected",
  accepted: (row) => row.verdict === "accepted",
  rejected: (row) => row.verdict === "rejected",
  unapplied: (row) => row.unapplied,
};

function badges(row) {
  const kinds = ["failed", "ungradable", "rejected", "accepted", "corrected", "outlier"].filter((kind) => SHOW[kind](row));
  const all = kinds.map((kind) => make("span", { class: `badge ${kind}` }, kind));
  return row.unapplied ? [...all, make("span", { class: "badge failed" }, "correction not applied")] : all;
}
