// An eye over time: its visits, whether it changed by more than the error, and one visit against the baseline.
/* global $, make, onPress, oneTabStop, capitalised, extension, gallery, viewer, run, rowById, freshness, loadData, loadPicture, whyNoPicture, textOf */
/* global isBlank, changeOf, beyondError, percent, changeText, verdict, pairScene, sideBySide, seriesPlot, visitName */
/* exported visits */
"use strict";

const CALIBRES = { crae: "Arteries", crve: "Veins", avr: "AVR" };
/** Each change of a pair, with its decimal places. */
const CHANGES = {
  crae: ["Arteries' calibre"], crve: ["Veins' calibre"], avr: ["AVR"], width: ["All vessels' width"], tortuosity_artery: ["Artery tortuosity", 2],
  tortuosity_vein: ["Vein tortuosity", 2], fractal_dimension: ["Fractal dimension", 2], vessel_density: ["Vessel density"],
};
const VESSELS_LISTED = 5;

const visits = {
  turn: null,
  /** The eye that is on the stage. It keeps its zoom from one visit to the next. */
  shownEye: null,

  close() { Object.assign(this, { turn: null, shownEye: null }); },

  async open(row) {
    const turn = (this.turn = {}), change = changeOf(row), key = change && `${run.stamp} ${change.eye}`, sameEye = key && key === this.shownEye;
    if (!sameEye) this.clear(row, change ? "" : whyNoVisits(row));
    if (!change) return;
    const { eyesPerFile } = run.changes, course = (await loadData(`eyes-${Math.floor(change.eye / eyesPerFile)}.js`))[change.eye % eyesPerFile];
    const own = course.visits[change.place], baseline = course.visits.find(({ status }) => status === "baseline");
    const pictured = [...new Set([own.pair && baseline, own])].map((visit) => rowById(visit?.id)).filter(Boolean);
    const photographs = await Promise.all(pictured.map((each) => loadPicture(each, "photo.jpg")));
    const words = photographs.some(Boolean) ? "" : (await whyNoPicture(row))[1];
    if (turn !== this.turn) return;

    const linkOf = (visit) => gallery.linkTo(rowById(visit.id) ?? row, "visits"), vessels = vesselsOf(own.pair);
    const list = vesselList(vessels), aligned = own.pair?.shapes && photographs.length === 2 && photographs.every(Boolean);
    const scene = aligned ? pairScene(photographs, own.pair.shapes, vessels, [baseline, own].map(visitName), list.choose)
      : !words && sideBySide(photographs.filter(Boolean), pictured.filter((_, at) => photographs[at]).map(({ id }) => id));
    viewer.show(scene || null, { words, keepView: Boolean(sameEye && aligned && viewer.scene?.click) });
    this.shownEye = key;
    $("#pair-layers").hidden = !aligned;
    $("#name").textContent = `Subject ${course.subject}${course.eye ? `, ${course.eye} eye` : ""}`;
    $("#badges").replaceChildren(photographLink(row));
    const focused = $("#visit-list").contains(document.activeElement);
    $("#visit-list").replaceChildren(...course.visits.map((visit) => visitLink(visit, linkOf(visit), visit === own, baseline)));
    if (focused) $("#visit-list [aria-current]").focus();
    const plots = Object.entries(CALIBRES).map(([name, title]) => seriesPlot(course, name, title, own, linkOf)).filter(Boolean);
    $("#series").replaceChildren(...plots, ...(plots.length ? [make("p", { class: "help" }, `Percent from the baseline${course.visits.some((visit) => visit.camera_changed) ? ", less each camera's offset if that is known" : ""}. A bar is that photograph's own error.`)] : []));
    $("#course").replaceChildren(...[overTheYears(course), againstBaseline(own, baseline), vessels.length > 0 && list.element, own.status === "ok" && changesTable(own.pair.row)].filter(Boolean));
  },

  clear(row, words) {
    this.shownEye = null;
    viewer.show(null, { words });
    $("#name").textContent = row.id;
    $("#badges").replaceChildren(photographLink(row));
    $("#pair-layers").hidden = true;
    for (const part of ["#visit-list", "#series", "#course"]) $(part).replaceChildren();
  },
};

const photographLink = (row) => make("a", { class: "badge link", href: gallery.linkTo(row), title: "Key: O" }, `Open ${row.id}`);

function whyNoVisits(row) {
  const advice = extension.howTo("compare", "Run retivas compare on the output folder.");
  if (run.changes && freshness.derivedAreOld) return `The changes are out of date, because a result or a correction has changed. ${advice}`;
  if (run.changes) return "This photograph was compared with no other. unpaired.csv gives the reason.";
  if (!textOf(row, "subject")) return "To follow eyes over time, give each photograph a subject, and a date or a visit, in the manifest.";
  return `The visits are not compared yet, or the changes are out of date. ${advice}`;
}

function visitLink(visit, href, current, baseline) {
  const { row } = visit.pair ?? {}, short = (name) => (isBlank(row[`${name}_change_pct`]) ? "–" : percent(row[`${name}_change_pct`]));
  const outcome = visit.status === "ok" ? `arteries\u00a0${short("crae")}, veins\u00a0${short("crve")}` : { unmatched: "does not match" }[visit.status] ?? visit.status;
  const camera = [visit.camera, visit.camera_changed && visit.camera === baseline?.camera && "another size of field"].filter(Boolean).join(", ");
  return make("a", { href, title: visit.id, ...(current && { "aria-current": "true" }) }, make("b", {}, visitName(visit)),
    camera && make("small", { class: visit.camera_changed ? "camera" : "" }, camera),
    make("small", { class: visit.status }, outcome));
}

const section = (name, title, ...parts) => make("div", { id: name }, make("h2", {}, title), ...parts);
const remarks = (notes) => notes && make("p", { class: "help" }, `${notes.split("; ").map(capitalised).join(". ")}.`);

function overTheYears({ trend }) {
  if (!trend || trend.n_visits < 3) return null;
  const slopes = Object.keys(CALIBRES).map((name) => [name, trend[`${name}_pct_per_year`], trend[`${name}_pct_per_year_sd`]]);
  return section("trend", `Trend over ${trend.years.toFixed(1)} years and ${trend.n_visits} visits`, verdict(slopes, " a year"), remarks(trend.notes));
}

function againstBaseline(visit, baseline) {
  const row = visit.pair?.row;
  if (visit === baseline) return section("pair", "The baseline", make("p", {}, "Every later visit is compared with this photograph. Choose one to see what changed."));
  const title = `${visitName(visit)} against the baseline`;
  if (visit.status !== "ok") return section("pair", title, make("p", { class: "fault" }, `Not compared: ${visit.reason}.`));
  const classed = ["crae", "crve"].some((name) => !isBlank(changeIn(row, name)[0]));
  return section("pair", title, verdict((classed ? Object.keys(CALIBRES) : ["width"]).map((name) => [name, ...changeIn(row, name)])), remarks(row.notes));
}

const changeIn = (row, name) => [row[`${name}_change_pct`], row[`${name}_change_pct_sd`]];

function changesTable(row) {
  const lines = Object.entries(CHANGES).filter(([name]) => name in CALIBRES || !isBlank(changeIn(row, name)[0])).map(([name, [label, decimals]]) =>
    make("tr", { "data-name": name }, make("th", {}, label), make("td", {}, changeText(...changeIn(row, name), decimals))));
  return section("changes", `On the ${Math.round(100 * row.overlap)}% of the retina that both show`, make("table", {}, ...lines),
    make("p", { class: "help" }, "± is one standard uncertainty, and the error is twice that. ▼ and ▲ mark a fall or a rise that is larger than the error."));
}

/** A pair's vessels: those that changed by more than the error first, and then by the size of the change. */
function vesselsOf(pair) {
  const vessels = (pair?.vessels ?? []).map(([number, kind, width, change, sd, lines]) => ({ name: `${kind === "artery" || kind === "vein" ? kind : "vessel"} ${number}`, width, change, sd, lines }));
  return vessels.sort((one, other) => beyondError(other.change, other.sd) - beyondError(one.change, one.sd) || Math.abs(other.change) - Math.abs(one.change));
}

function vesselList(vessels) {
  const buttons = new Map(vessels.map((vessel) =>
    [vessel, make("button", {}, make("span", {}, capitalised(vessel.name)), make("span", { class: "soft" }, `${vessel.width.toFixed(1)} px`), changeText(vessel.change, vessel.sd))]));
  const choose = (chosen) => {
    for (const [vessel, button] of buttons) button.classList.toggle("chosen", vessel === chosen);
    if (viewer.scene) viewer.scene.chosen = chosen;
    viewer.redraw();
  };
  for (const [vessel, button] of buttons) {
    onPress(button, () => {
      const again = button.classList.contains("chosen");
      choose(again ? null : vessel);
      if (viewer.scene?.click) again ? viewer.fit() : viewer.toLines(vessel.lines);
    });
  }
  const all = [...buttons.values()], real = vessels.filter(({ change, sd }) => beyondError(change, sd)).length;
  const element = section("vessel-changes", "Vessels that changed most", oneTabStop(make("div", {}, ...all.slice(0, VESSELS_LISTED))),
    all.length > VESSELS_LISTED && make("details", {}, make("summary", {}, `The other ${all.length - VESSELS_LISTED}`), oneTabStop(make("div", {}, ...all.slice(VESSELS_LISTED)))),
    make("p", { class: "help" }, `${real} of ${all.length} changed by more than the error. About one in twenty does so by chance.`));
  return { element, choose };
}
