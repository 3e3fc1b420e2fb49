// The study: what retivas summarize found, the flow of photographs, the groups, and the check for bias.
/* global $, make, counted, extension, run, capitalised, freshness, isBlank, MEASURES, titleOf */
/* exported showStudy */
"use strict";

/** The tables that stand at the top, and those that are folded away at the end. */
const FIRST = ["groups", "bias"], FOLDED = ["flow", "flags", "cameras"];

function showStudy() {
  const panel = (name, title, ...parts) => make("div", { class: "panel", "data-name": name }, make("h2", {}, title), ...parts);
  if (!run.study || freshness.derivedAreOld) {
    const words = run.study ? "The study is out of date, because a result or a correction has changed." : "The study is not summarized yet, or its summary is out of date.";
    const advice = extension.howTo("summarize", "Run retivas summarize on the output folder, with --by and the column of your groups.");
    return $("#study-view").replaceChildren(panel("missing", "Study", make("p", {}, `${words} ${advice}`)));
  }
  const { by, adjust, findings, notes, tables, figures } = run.study;
  const list = (sentences, kind) => sentences.length > 0 && make("ul", { class: kind }, ...sentences.map((words) => make("li", {}, capitalised(words))));
  const source = (file) => file && make("p", { class: "help" }, `In the output folder: ${file}`);
  const figure = (wanted) => figures.filter(({ name }) => name === wanted).map(({ name, title, file, picture }) =>
    panel(`${name}-figure`, title, make("img", { src: picture, alt: title }), source(file)));
  const table = ({ name, title, header, rows, file }) => (FOLDED.includes(name)
    ? make("details", { class: "panel", "data-name": name }, make("summary", {}, name === "flow" ? `${title}, as a table` : title), studyTable(header, rows), source(file))
    : panel(name, title, studyTable(header, rows), source(file)));
  const named = (names) => names.flatMap((wanted) => tables.filter(({ name }) => name === wanted)).map(table);
  const question = by ? `By ${by}${adjust.length ? `, adjusted for ${adjust.join(", ")}` : ""}` : "The whole study";
  $("#study-view").replaceChildren(
    ...(findings.length + notes.length ? [panel("findings", question, list(findings, "sentences"), list(notes, "sentences soft"))] : []),
    make("div", { class: "pair even" }, make("div", { class: "column" }, ...figure("flow"), ...named(["groups"])), make("div", { class: "column" }, ...named(["bias"]))),
    ...figure("figure"),
    ...tables.filter(({ name }) => ![...FIRST, ...FOLDED].includes(name)).map(table), ...named(FOLDED),
  );
}

/** A measurement's column by the name that the rest of the page gives it. Any other text stays as it is. */
function labelOf(text) {
  const [, name, rate, region] = text.match(/^(.*?)(?:(_pct_per_year)|_(temporal|zone_c))?$/s);
  if (rate) return `${name.toUpperCase()}, % a year`;
  return Object.hasOwn(MEASURES, name) ? titleOf(name) + (region ? `, ${region.replace("_c", " C")}` : "") : text;
}

function studyTable(header, rows) {
  // Columns of figures are set to the right, and those of words to the left.
  const kinds = header.map((_, at) => (at && rows.some((row) => /^[<>≤+−-]?\s?\d/.test(row[at] ?? "")) ? "" : "words"));
  const decimalsOf = (value) => (typeof value === "number" ? String(value).match(/\.\d+$/)?.[0].length ?? 0 : 0);
  const decimals = header.map((_, at) => Math.max(...rows.map((row) => decimalsOf(row[at])))), differs = header.indexOf("Differs");
  const cell = (value, at) => {
    if (isBlank(value)) return [kinds[at] && header[at] === "Note" ? "" : "–"];
    if (typeof value !== "number") return [header[at] === "Measurement" ? labelOf(value) : value];
    // Digits that are not shown keep the decimal points of a column in line.
    const padding = ".".padEnd(decimals[at], "0").slice(decimalsOf(value), decimals[at]);
    return [Number.isInteger(value) ? counted(value) : String(value), make("span", { "data-padding": padding })];
  };
  const line = (tag, values) => values.map((value, at) => make(tag, { class: kinds[at] }, ...(tag === "th" ? [value] : cell(value, at))));
  return make("div", { class: "wide", tabindex: -1 }, make("table", { class: "data" }, make("thead", {}, make("tr", {}, ...line("th", header))),
    make("tbody", {}, ...rows.map((row) => make("tr", { class: row[differs] === "yes" ? "differs" : "" }, ...line("td", row))))));
}
