// Which photographs need a look: the kinds that the list can show, their order, and their badges.
/* global make, inSentence, flagsOf, freshness, MEASURES, fixed, outlying, spreadFor */
/* exported SHOW, doubt, badges, changeOf, beyondError */
"use strict";

const AGAIN = { correction_waiting: "correction not applied", correction_partial: "correction applied in part", acceptance_outdated: "changed since accepted" };
const needsAnotherLook = (row) => !row.verdict && flagsOf(row).some((flag) => flag in AGAIN);

/** How far a doubt could move AVR, as a share of it. Corrections that need another look come first, and what is done last. */
function doubt(row) {
  if (row.status === "failed") return -20;
  // A blank AVR ranks with a doubt of 5%. Among eyes with no vessel in doubt, the least certain comes first.
  const own = row.avr === null ? 0.05 : (row.avr_doubt ?? 0) + (row.avr_sd ?? 0) / row.avr / 10;
  return own + (row.verdict ? -10 : needsAnotherLook(row) ? 10 : 0);
}

/** A row's place in its eye's visits and its change since the baseline, while those are current. */
const changeOf = (row) => (freshness.derivedAreOld ? null : row.change);
const beyondError = (value, sd) => Math.abs(value ?? 0) > 2 * sd;
const hasChanged = (change) => Boolean(change) && (beyondError(change.crae, change.crae_sd) || beyondError(change.crve, change.crve_sd));

/** What the list can show: its name in the menu, and which rows. A third entry marks the kinds whose cards open over time. */
const SHOW = {
  all: ["All photographs", () => true],
  unreviewed: ["Left to review", (row) => !row.verdict && row.status !== "failed"],
  outlier: ["Outliers", (row) => Object.keys(MEASURES).some((name) => outlying(row, name))],
  ok: ["Gradable", (row) => row.status === "ok"],
  avr: ["With an AVR", (row) => row.avr !== null],
  "no-avr": ["Gradable, without an AVR", (row) => row.status === "ok" && row.avr === null],
  ungradable: ["Ungradable", (row) => row.status === "ungradable" && row.verdict !== "rejected"],
  failed: ["Failed", (row) => row.status === "failed"],
  corrected: ["Corrected", (row) => row.corrected && row.verdict !== "rejected"],
  accepted: ["Accepted", (row) => row.verdict === "accepted"],
  rejected: ["Rejected", (row) => row.verdict === "rejected"],
  unapplied: ["Needing another look", needsAnotherLook],
  compared: ["Compared with a baseline", (row) => changeOf(row)?.status === "ok", true],
  changed: ["Changed by more than the error", (row) => hasChanged(changeOf(row)), true],
  unmatched: ["Not matching their eye", (row) => changeOf(row)?.status === "unmatched", true],
};

function badges(row) {
  const badge = (kind, text, title = "") => make("span", { class: `badge ${kind}`, title }, text);
  return [
    ...["failed", "ungradable", "rejected", "accepted", "corrected"].filter((kind) => SHOW[kind][1](row)).map((kind) => badge(kind, kind)),
    ...flagsOf(row).filter((flag) => flag in AGAIN).map((flag) => badge("failed", AGAIN[flag])),
    ...(SHOW.unmatched[1](row) ? [badge("failed", "does not match its eye")] : []),
    ...Object.keys(MEASURES).filter((name) => outlying(row, name)).map((name) =>
      badge("outlier", `${outlying(row, name)} ${inSentence(MEASURES[name][0])}`, `An outlier: the median is ${fixed(name, spreadFor(row, name).median)}`)),
  ];
}
