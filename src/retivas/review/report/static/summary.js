// The summary: counts, causes, flags, a histogram of each main measurement, and the methods.
/* global $, make, makeSvg, say, counted, onPress, setEnabled, address, extension */
/* global run, rows, MEASURES, SHOW, titleOf, fixed, spreads, outlying, flagsOf, tally */
/* exported showSummary */
"use strict";

const MOST_CAUSES = 10, MOST_DOTS = 60;
const COUNTS = {
  all: "images", ok: "gradable", avr: "with an AVR", ungradable: "ungradable", failed: "failed",
  corrected: "corrected", accepted: "accepted", rejected: "rejected", unreviewed: "not yet reviewed",
};

function showSummary() {
  const link = (choices, count, ...words) => make("a", { href: address.of("gallery", choices) }, make("b", {}, counted(count)), ...words);
  const list = (panel, links) => {
    $(panel).hidden = !links.length;
    $(`${panel} div`).replaceChildren(...links);
  };
  $("#counts").replaceChildren(...Object.entries(COUNTS).map(([show, words]) => {
    const tile = link({ show }, rows.filter(SHOW[show][1]).length, " ", words);
    tile.dataset.show = show;
    return tile;
  }));
  const causes = tally((row) => (row.reason ? [row.reason] : []));
  const others = causes.slice(MOST_CAUSES).reduce((sum, [, count]) => sum + count, 0);
  list("#causes", [
    ...causes.slice(0, MOST_CAUSES).map(([reason, count]) => link({ search: reason }, count, reason)),
    ...(others ? [make("p", {}, make("b", {}, counted(others)), "other causes")] : []),
  ]);
  list("#flags", tally(flagsOf).map(([flag, count]) => link({ flag }, count, make("code", {}, flag), run.flags[flag] ?? "")));
  $("#plots").replaceChildren(...Object.keys(MEASURES).filter((name) => spreads()[name].values.length).map(histogram));
  showMethods();
}

/** A paragraph that an edit may have outdated is never on show, or on the clipboard. */
async function showMethods() {
  const fresh = (showMethods.last = extension.methods());
  if (!fresh) return;
  $("#methods").textContent = "Bringing the paragraph up to date…";
  setEnabled($("#copy"), false);
  const [text, good] = await fresh.then((words) => [words, true], (error) => [error.message, false]);
  if (fresh !== showMethods.last) return;
  $("#methods").textContent = text;
  setEnabled($("#copy"), good);
}

function histogram(name) {
  const { values, first, median, third, low, high } = spreads()[name];
  const [left, width, base, tall] = [26, 248, 84, 76];
  // Far outliers sit at the ends of the axis, so that they do not squeeze the rest into one bar.
  const reach = values.length >= 8 && third > first ? 4 * (third - first) : Infinity;
  const margin = values.at(-1) > values[0] ? 0 : Math.abs(values[0]) / 20 || 1;
  const [least, most] = [Math.max(values[0] - margin, first - reach), Math.min(values.at(-1) + margin, third + reach)];
  const place = (value) => left + Math.min(Math.max((value - least) / (most - least), 0), 1) * width;
  const bars = barsOf(values, least, most), step = width / bars.length, tallest = Math.max(...bars.map(({ count }) => count));
  const plot = makeSvg("svg", { viewBox: "0 0 300 116", role: "group", "aria-label": `Histogram of ${titleOf(name)}` });
  bars.forEach(({ count, from, to }, at) => {
    if (!count) return;
    const height = Math.max((count / tallest) * tall, 1), middle = least + ((at + 0.5) / bars.length) * (most - least);
    const column = { x: left + at * step, width: step - 1 }, kind = third > first && (middle < low || middle > high) ? "outlying" : "usual";
    plot.append(makeSvg("a", { href: address.of("gallery", { measure: name, from, to, sort: name }), class: "bar-link" },
      makeSvg("title", {}, `${counted(count)} ${count === 1 ? "image" : "images"}`),
      makeSvg("rect", { ...column, y: base - tall, height: tall, class: "reach" }),
      makeSvg("rect", { ...column, y: base - height, height, class: kind })));
  });
  plot.append(makeSvg("path", { d: `M${left} ${base}h${width}` }));
  const ticks = [[least, least > values[0] ? "≤" : ""], [(least + most) / 2, ""], [most, most < values.at(-1) ? "≥" : ""]];
  for (const [value, sign] of ticks) plot.append(makeSvg("text", { x: place(value), y: 112 }, sign + fixed(name, value)));

  const outliers = rows.filter((row) => outlying(row, name));
  outliers.sort((one, other) => Math.abs(other[name] - median) - Math.abs(one[name] - median));
  for (const row of outliers.slice(0, MOST_DOTS)) {
    plot.append(makeSvg("a", { href: address.of("eye", {}, row), tabindex: -1 }, makeSvg("title", {}, `${row.id}: ${fixed(name, row[name])}`),
      makeSvg("circle", { cx: place(row[name]), cy: base + 8, r: 4.5 })));
  }
  const spread = `median ${fixed(name, median)}, quartiles ${fixed(name, first)} and ${fixed(name, third)}`;
  const beyond = outliers.length ? `, ${counted(outliers.length)} outlying` : "";
  const caption = make("figcaption", {}, make("b", {}, titleOf(name)), ` n = ${counted(values.length)}${beyond}`, make("span", {}, spread));
  return make("figure", {}, caption, plot);
}

/** Each bar counts the sorted `values` from `from` up to but not including `to`, exactly as the gallery will. The ends are open. */
function barsOf(values, least, most) {
  const number = Math.min(Math.max(Math.ceil(2 * Math.sqrt(values.length)), 9), 48);
  const edge = (at) => (at === 0 || at === number ? "" : Number((least + (at / number) * (most - least)).toPrecision(6)));
  let next = 0;
  return Array.from({ length: number }, (_, at) => {
    const start = next, to = edge(at + 1);
    while (next < values.length && (to === "" || values[next] < to)) next++;
    return { count: next - start, from: edge(at), to };
  });
}

$("#settings").append(...Object.entries(run.settings).flatMap(([name, value]) => [make("dt", {}, name), make("dd", {}, value)]));
$("#strays").hidden = !run.strays.count;
$("#strays ul").append(...run.strays.first.map((folder) => make("li", {}, folder)));
if (run.strays.count > run.strays.first.length) $("#strays ul").append(make("li", {}, `and ${counted(run.strays.count - run.strays.first.length)} more`));
onPress($("#copy"), async () => {
  getSelection().selectAllChildren($("#methods"));
  await navigator.clipboard.writeText($("#methods").textContent);
  say("The methods paragraph is on the clipboard.");
});
