// The panel beside the picture: an eye's values, the vessels that were measured, its notes and its flags.
/* global $, make, onPress, address, viewer, measuredIn, gapTo, run, MEASURES, isBlank, fixed, flagsOf, badges */
/* exported showValues, showMeasured, pointAtMeasured */
"use strict";

const UNITLESS = ["text", "1", "true/false", "count"];

/** `automatic` has the values from before any correction, if they are known. */
function showValues(row, { cells, automatic = cells }) {
  $("#name").textContent = row.id;
  $("#badges").replaceChildren(...(cells.eye ? [make("span", { class: "badge" }, `${cells.eye} eye`)] : []), ...badges(row));
  $("#reason").textContent = row.verdict === "rejected" ? "Its measurements are blank in results.csv." : row.reason;
  const line = (name, label, ...value) =>
    make("tr", { "data-name": name }, make("th", { title: run.dictionary[name]?.definition ?? "" }, label), make("td", {}, ...value));
  const measure = (name, suffix = "") => {
    const [label, unit] = MEASURES[name], text = (value) => (isBlank(value) ? "–" : fixed(name, value));
    const sd = isBlank(cells[`${name}_sd`]) ? "" : ` ± ${text(cells[`${name}_sd`])}`;
    const was = text(automatic[name]) === text(cells[name]) ? [] : [make("small", {}, `automatic ${text(automatic[name])}`)];
    const soft = make("span", { class: "soft" }, isBlank(cells[name]) ? "" : `${sd} ${unit}`);
    return line(name, label + suffix, make("b", {}, text(cells[name])), soft, ...was);
  };
  const unit = isBlank(cells.microns_per_pixel) ? "px" : "um";
  const of = (count, one, many) => (isBlank(count) ? "" : `, ${count} ${Number(count) === 1 ? one : many}`);
  // Classes that colour gave cannot be disputed by it.
  const disputed = run.byColour || isBlank(cells.av_disagreement) ? [] : [`${Math.round(100 * cells.av_disagreement)}%`];
  $("#values").replaceChildren(
    measure("avr"),
    measure(`crae_${unit}`, of(cells.n_arteries, "artery", "arteries")),
    measure(`crve_${unit}`, of(cells.n_veins, "vein", "veins")),
    ...["tortuosity_artery", "tortuosity_vein", "fractal_dimension", "vessel_density", "quality"].map((name) => measure(name)),
    ...disputed.map((share) => line("av_disagreement", "Disputed by colour", make("b", {}, share))),
  );
  $("#notes").replaceChildren(...(cells.notes ? cells.notes.split("; ") : []).map((note) => make("li", {}, note)));
  $("#eye-flags").replaceChildren(...flagsOf(row).map((flag) =>
    make("a", { class: "badge", href: address.of("gallery", { flag }), title: `${run.flags[flag] ?? flag}. Click for every eye with this flag` }, flag)));
  $("#all-values").replaceChildren(...Object.keys(cells).filter((name) => name !== "notes").map((name) => {
    const { unit = "text" } = run.dictionary[name] ?? {};
    return line(name, name, isBlank(cells[name]) ? "–" : UNITLESS.includes(unit) ? `${cells[name]}` : `${cells[name]} ${unit}`);
  }));
}

/** The button of each vessel that is listed. */
const listed = new Map();
const isStarred = (vessel) => vessel.outside > 0.7;

function showMeasured({ cells, shapes }) {
  const focused = document.activeElement.dataset.vessel;
  listed.clear();
  $("#measured").hidden = !shapes?.measured.length;
  const vessels = shapes ? measuredIn(shapes, $("#region").value) : [], microns = Number(cells.microns_per_pixel);
  const size = (px) => (microns ? (px * microns).toFixed(1) : px.toFixed(2));
  for (const vessel of vessels) {
    const remarks = [
      vessel.outside > 0 && `${Math.round(100 * vessel.outside)}% of it was measured outside the zone`,
      vessel.correction !== 1 && `the width that was seen was multiplied by ${vessel.correction}, for framing and near ties`,
    ].filter(Boolean);
    const button = make("button", { "data-vessel": vessel.name, title: remarks.join("; ") }, make("span", { class: vessel.kind }, vessel.name),
      make("b", {}, size(vessel.width)), make("span", { class: "soft" }, vessel.sd === null ? "" : `± ${size(vessel.sd)}`, isStarred(vessel) ? " *" : ""));
    button.onpointerenter = button.onfocus = () => choose(vessel);
    button.onpointerleave = button.onblur = () => choose(null);
    onPress(button, () => { choose(vessel); viewer.toVessel(vessel); });
    listed.set(vessel, button);
  }
  $("#widths").replaceChildren(...["artery", "vein"].map((kind) =>
    make("div", {}, ...vessels.filter((vessel) => vessel.kind === kind).map((vessel) => listed.get(vessel)))));
  const factors = ["artery", "vein"].map((kind) => [kind, vessels.find((vessel) => vessel.kind === kind)?.correction ?? 1])
    .filter(([, factor]) => Math.abs(factor - 1) >= 0.005).map(([kind, factor]) => `${factor.toFixed(2)} for each ${kind}`);
  const adjusted = factors.length ? ` They include a factor of ${factors.join(" and ")}, for framing and near ties.` : "";
  const starred = vessels.some(isStarred) ? " A star marks one that was measured mostly outside the zone." : "";
  const old = vessels.some((vessel) => vessel.sd === null) ? " This result was stored by segment, so a vessel may be listed in parts." : "";
  $("#measured .help").textContent = !vessels.length ? "No vessel entered an equivalent here."
    : `Widths in ${microns ? "µm" : "pixels"}.${adjusted} Click one to see its edges.${starred}${old}`;
  if (focused) $(`#widths [data-vessel="${focused}"]`)?.focus();
}

function choose(vessel) {
  if (vessel === viewer.chosen) return;
  viewer.chosen = vessel;
  for (const [own, button] of listed) button.classList.toggle("chosen", own === vessel);
  viewer.redraw();
}

/** Pick out, in the list too, the measured vessel at a position in the picture. */
function pointAtMeasured(position) {
  const near = (vessel) => vessel.lines.some((line) => gapTo(line, position) < 4 / viewer.view.zoom);
  choose((position && [...listed.keys()].find(near)) ?? null);
}
