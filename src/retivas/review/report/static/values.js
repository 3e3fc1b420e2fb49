// The panel beside one photograph: its values, the vessels that were measured, its notes and its flags.
/* global $, make, onPress, capitalised, address, viewer, gallery, measuredIn, gapTo, run, flagsOf, notableOf, textOf, MEASURES, isBlank, fixed, badges, changeOf */
/* exported showValues, measured */
"use strict";

const UNITLESS = ["text", "1", "true/false", "count"];
const WHOLE = ["tortuosity_artery", "tortuosity_vein", "fractal_dimension", "vessel_density", "cup_disc_ratio", "quality"];
/** A note that blanks values ends by naming the first of their columns. */
const BLANKS = / \(blank: ([^)]*)\)$/;
const blankedBy = (note) => note.match(BLANKS)?.[1].split(/, | and /) ?? [];

/** `automatic` has the main values from before any correction, if they are known. */
function showValues(row, { cells, shapes, automatic = {} }) {
  const about = [cells.eye && `${cells.eye} eye`, ...["date", "camera"].map((name) => textOf(row, name))].filter(Boolean);
  $("#name").textContent = row.id;
  $("#badges").replaceChildren(...about.map((words) => make("span", { class: "badge" }, words)), ...badges(row),
    ...(changeOf(row) ? [make("a", { class: "badge link", href: gallery.linkTo(row, "visits"), title: "Key: O" }, "This eye over time")] : []));
  $("#reason").textContent = row.verdict === "rejected" ? "Its measurements are blank in results.csv." : capitalised(row.reason);
  if (run.masked) return;

  const notes = cells.notes ? cells.notes.split("; ") : [], suffix = $("#region").value === "zone_b" ? "" : `_${$("#region").value}`;
  const line = (name, label, ...value) =>
    make("tr", { "data-name": name }, make("th", { title: run.dictionary[name]?.definition ?? "" }, label), make("td", {}, ...value));
  let lastCause = null;
  const measure = (kind, name = kind, of = "") => {
    const [label, unit] = MEASURES[kind], text = (value) => (isBlank(value) ? "–" : fixed(kind, value)), blank = isBlank(cells[name]);
    const sd = isBlank(cells[`${name}_sd`]) ? "" : ` ± ${text(cells[`${name}_sd`])}`, inPixels = name.replace("_um", "_px");
    const cause = blank && row.status === "ok" && (shapes?.causes?.[inPixels]
      ?? notes.find((note) => blankedBy(note).includes(inPixels))?.replace(BLANKS, "") ?? (/^(avr|cr.e_px)$/.test(inPixels) && row.cause));
    const told = cause && (cause === lastCause ? "as above" : cause);
    lastCause = cause;
    return line(name, label + of, make("b", {}, text(cells[name])), make("span", { class: "soft" }, blank ? "" : `${sd} ${unit}`),
      told && make("span", { class: "cause" }, told),
      name in automatic && text(automatic[name]) !== text(cells[name]) && make("small", {}, `automatic ${text(automatic[name])}`));
  };
  const unit = isBlank(cells.microns_per_pixel) ? "px" : "um";
  const of = (count, one, many) => (isBlank(count) ? "" : `, ${count} ${Number(count) === 1 ? one : many}`);
  $("#calibres").replaceChildren(
    measure("avr", `avr${suffix}`),
    measure(`crae_${unit}`, `crae_${unit}${suffix}`, of(cells[`n_arteries${suffix}`], "artery", "arteries")),
    measure(`crve_${unit}`, `crve_${unit}${suffix}`, of(cells[`n_veins${suffix}`], "vein", "veins")),
  );
  lastCause = null;
  $("#whole table").replaceChildren(...WHOLE.filter((name) => name !== "cup_disc_ratio" || !isBlank(cells[name]) || shapes?.causes?.[name]).map((name) => measure(name)));

  // A note that only explains blanks is routine: those of the values above have their causes beside them.
  const items = (routine) => notes.filter((note) => BLANKS.test(note) === routine).map((note) => make("li", {}, capitalised(note)));
  const flagLinks = (routine) => flagsOf(row).filter((flag) => notableOf(row).includes(flag) !== routine).map((flag) =>
    make("a", { class: "badge", href: address.of("gallery", { flag }), title: `${capitalised(run.flags[flag] ?? flag)}. Click for every photograph with this flag` }, flag));
  for (const [selector, members] of [["#notes", items(false)], ["#eye-flags", flagLinks(false)], ["#routine ul", items(true)], ["#routine div", flagLinks(true)]]) {
    $(selector).replaceChildren(...members);
  }
  $("#routine").hidden = !$("#routine li, #routine a");
  $("#all-values").replaceChildren(...Object.keys(cells).filter((name) => name !== "notes").map((name) => {
    const { unit = "text" } = run.dictionary[name] ?? {};
    return line(name, name, isBlank(cells[name]) ? "–" : UNITLESS.includes(unit) ? `${cells[name]}` : `${cells[name]} ${unit}`);
  }));
}

/** The list of the chosen region's vessels. */
const measured = {
  /** The button of each vessel. */
  buttons: new Map(),
  /** The vessel that is picked out. */
  chosen: null,
  /** The one whose button was pressed. It stays picked out until the pointer is on the picture. */
  pressed: null,

  show({ cells, shapes }) {
    const focused = document.activeElement.dataset.vessel, vessels = shapes ? measuredIn(shapes, $("#region").value) : [];
    const microns = Number(cells.microns_per_pixel ?? 0) * (Number(cells.magnification) || 1);
    const size = (px) => (isBlank(px) ? "" : microns ? (px * microns).toFixed(1) : px.toFixed(2));
    Object.assign(this, { buttons: new Map(), chosen: null, pressed: null });
    for (const vessel of vessels) {
      const marks = MARKS.filter(([, has]) => has(vessel));
      const button = make("button", { "data-vessel": vessel.name, title: marks.map(([, , words]) => capitalised(words)).join(". ") },
        make("span", { class: vessel.kind }, vessel.name), make("b", {}, size(vessel.width)),
        make("span", { class: "soft" }, size(vessel.sd) && `± ${size(vessel.sd)} `, marks.map(([mark]) => mark).join("")));
      button.onpointerenter = button.onfocus = () => this.choose(vessel);
      button.onpointerleave = button.onblur = () => this.choose(this.pressed);
      onPress(button, () => { this.choose((this.pressed = vessel)); viewer.toLines(vessel.lines); });
      this.buttons.set(vessel, button);
    }
    $("#measured").hidden = !shapes || (!vessels.length && !shapes.measured.length);
    $("#widths").replaceChildren(...["artery", "vein"].map((kind) =>
      make("div", {}, ...vessels.filter((vessel) => vessel.kind === kind).map((vessel) => this.buttons.get(vessel)))));
    const factors = ["artery", "vein"].map((kind) => [kind, vessels.find((vessel) => vessel.kind === kind)?.correction ?? 1])
      .filter(([, factor]) => Math.abs(factor - 1) >= 0.005).map(([kind, factor]) => `${{ artery: "arteries", vein: "veins" }[kind]} ${factor.toFixed(2)}`);
    $("#measured .help").textContent = !vessels.length ? "No vessel was measured here." : [
      !run.masked && `Widths in ${microns ? "µm" : "pixels"}.`,
      factors.length > 0 && `They include a factor (${factors.join(", ")}) for vessels that are in doubt or out of view.`,
      ...MARKS.filter(([, has]) => vessels.some(has)).map(([mark, , words]) => `${mark} ${words}.`),
      vessels.some((vessel) => vessel.sd === null) && "This result was stored by segment, so a vessel may be listed in parts.",
    ].filter(Boolean).join(" ");
    if (focused) $(`#widths [data-vessel="${focused}"]`)?.focus();
  },

  choose(vessel) {
    if (vessel === this.chosen) return;
    this.chosen = vessel;
    for (const [own, button] of this.buttons) button.classList.toggle("chosen", own === vessel);
    viewer.redraw();
  },

  /** Pick out the vessel at a position in the picture. */
  pointAt(position) {
    const near = (vessel) => vessel.lines.some((line) => gapTo(line, position) < 4 / viewer.view.zoom);
    if (position) this.pressed = null;
    this.choose((position && [...this.buttons.keys()].find(near)) ?? this.pressed);
  },
};

const MARKS = [
  ["✎", (vessel) => vessel.byHand, "width set by hand"],
  ["+", (vessel) => vessel.chosen, "put among the six by hand"],
  ["*", (vessel) => vessel.outside > 0.7, "measured mostly outside the zone"],
  ["°", (vessel) => vessel.unused, "entered no equivalent"],
];
