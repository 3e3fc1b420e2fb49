// The main measurements, and how each is spread over the run.
/* global rows, textOf, counted */
/* exported MEASURES, titleOf, isBlank, fixed, comparable, spreadsOf, spreadFor, forgetSpreads, outlying */
"use strict";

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
  cup_disc_ratio: ["Cup-to-disc ratio", "", 2],
  quality: ["Image quality", "", 2],
};
const IN_MICRONS = { crae_px: "crae_um", crve_px: "crve_um" };
/** The largest ratio between two fields' diameters that still counts as one setting of a camera. */
const SAME_PIXELS = 1.04;

const titleOf = (name) => MEASURES[name][0] + (MEASURES[name][1] && ` (${MEASURES[name][1]})`);
const isBlank = (value) => value === null || value === undefined || value === "";
const fixed = (name, value) => Number(value).toFixed(MEASURES[name][2]);

/** A value in pixels counts only where the row has none in microns. */
const comparable = (row, name) => (IN_MICRONS[name] && row[IN_MICRONS[name]] !== null ? null : row[name]);

let knownSpreads = new Map(), knownPools = null;

function forgetSpreads() {
  [knownSpreads, knownPools] = [new Map(), null];
}

/** The rows by the size of their pixels, which is told by the camera's name and the field's diameter. Each row gets its `pool`. */
function pools() {
  if (knownPools) return knownPools;
  const byCamera = new Map();
  for (const row of rows.filter((row) => row.field_diameter_px)) {
    const camera = textOf(row, "camera"), sizes = byCamera.get(camera) ?? byCamera.set(camera, new Map()).get(camera);
    const size = Math.round(row.field_diameter_px);
    (sizes.get(size) ?? sizes.set(size, []).get(size)).push(row);
  }
  knownPools = new Map();
  for (const [camera, sizes] of byCamera) {
    const common = [];
    for (const [size, own] of [...sizes].sort((one, other) => other[1].length - one[1].length || one[0] - other[0])) {
      const alike = common.find((known) => Math.max(known, size) <= SAME_PIXELS * Math.min(known, size)) ?? common[common.push(size) - 1];
      const pool = `${camera && `${camera}, `}field of ${counted(alike)} px`, members = knownPools.get(pool) ?? knownPools.set(pool, []).get(pool);
      for (const row of own) members.push(Object.assign(row, { pool }));
    }
  }
  return knownPools;
}

/** By pool: a measure's rows, sorted values, quartiles and Tukey's fences. Only values in pixels have pools; the rest are under "". */
function spreadsOf(name) {
  if (!knownSpreads.has(name)) {
    const inPixels = name in IN_MICRONS && rows.some((row) => comparable(row, name) !== null);
    const spreads = [...(inPixels ? pools() : [["", rows]])].map(([pool, members]) => [pool, spreadOf(name, members)]);
    knownSpreads.set(name, new Map(spreads.filter(([, { values }]) => values.length).sort((one, other) => other[1].values.length - one[1].values.length)));
  }
  return knownSpreads.get(name);
}

const spreadFor = (row, name) => spreadsOf(name).get(name in IN_MICRONS ? row.pool : "");

function spreadOf(name, members) {
  const all = new Float64Array(members.length);
  let count = 0;
  for (const row of members) {
    const value = comparable(row, name);
    if (value !== null) all[count++] = value;
  }
  const values = all.subarray(0, count).sort();
  const [first, median, third] = [0.25, 0.5, 0.75].map((share) => {
    const at = share * (values.length - 1);
    return values[Math.floor(at)] + (values[Math.ceil(at)] - values[Math.floor(at)]) * (at % 1);
  });
  const reach = values.length < 8 ? Infinity : 1.5 * (third - first);
  return { members, values, first, median, third, low: first - reach, high: name === "quality" ? Infinity : third + reach };
}

/** `low`, `high`, or nothing if a row's value is within the fences. */
function outlying(row, name) {
  const value = comparable(row, name), { low, high } = (value !== null && spreadFor(row, name)) || {};
  return value < low ? "low" : value > high ? "high" : "";
}
