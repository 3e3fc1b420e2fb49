// A measurement's histogram. Each bar and each dot opens exactly the photographs that it stands for.
/* global make, makeSvg, counted, oneTabStop, address, titleOf, fixed, comparable, spreadsOf */
/* exported histograms */
"use strict";

const MOST_POOLS = 4, DOT_PX = 11;
const photographs = (count) => `${counted(count)} ${count === 1 ? "photograph" : "photographs"}`;

/** One for each size of pixel, if the measure is in pixels. */
function histograms(name) {
  const spreads = [...spreadsOf(name)], rest = spreads.slice(MOST_POOLS).reduce((sum, [, { values }]) => sum + values.length, 0);
  const figures = spreads.slice(0, MOST_POOLS).map(([pool, spread]) => histogram(name, pool, spread, spreads.length > 1));
  if (rest) figures.at(-1).append(make("p", { class: "help" }, `Not shown: ${photographs(rest)} with other sizes of pixel. A scale would give microns, which compare.`));
  return figures;
}

function histogram(name, pool, { members, values, first, median, third, low, high }, namePool) {
  const [left, width, base, tall] = [26, 248, 84, 76];
  // Far outliers sit at the ends of the axis, so that they do not squeeze the rest into one bar.
  const reach = values.length >= 8 && third > first ? 4 * (third - first) : Infinity;
  const margin = values.at(-1) > values[0] ? 0 : Math.abs(values[0]) / 20 || 1;
  const [least, most] = [Math.max(values[0] - margin, first - reach), Math.min(values.at(-1) + margin, third + reach)];
  const place = (value) => left + Math.min(Math.max((value - least) / (most - least), 0), 1) * width;
  const bars = barsOf(values, least, most), step = width / bars.length, tallest = Math.max(...bars.map(({ count }) => count));
  const plot = makeSvg("svg", { viewBox: "0 0 300 116", role: "group", "aria-label": `Histogram of ${titleOf(name)}` });
  const listOf = (choices) => address.of("gallery", { measure: name, pool, sort: name, ...choices });
  bars.forEach(({ count, from, to }, at) => {
    if (!count) return;
    const height = Math.max((count / tallest) * tall, 1), middle = least + ((at + 0.5) / bars.length) * (most - least);
    const column = { x: left + at * step, width: step - 1 }, kind = third > first && (middle < low || middle > high) ? "outlying" : "usual";
    plot.append(makeSvg("a", { href: listOf({ from, to }), class: "bar-link" }, makeSvg("title", {}, photographs(count)),
      makeSvg("rect", { ...column, y: base - tall, height: tall, class: "reach" }),
      makeSvg("rect", { ...column, y: base - height, height, class: kind })));
  });
  plot.append(makeSvg("path", { d: `M${left} ${base}h${width}`, class: "axis" }));
  const ticks = [[least, least > values[0] ? "≤" : ""], [(least + most) / 2, ""], [most, most < values.at(-1) ? "≥" : ""]];
  for (const [value, sign] of ticks) plot.append(makeSvg("text", { x: place(value), y: 112 }, sign + fixed(name, value)));

  const [under, over] = [values.filter((value) => value < low), values.filter((value) => value > high).reverse()];
  for (const [far, near, count] of [...dotsOf(under, place), ...dotsOf(over, place)]) {
    const one = count === 1 && members.find((row) => comparable(row, name) === far), [from, upTo] = [Math.min(far, near), Math.max(far, near)];
    const href = one ? address.of("eye", {}, one) : listOf({ from, to: upTo + Math.abs(upTo) * 1e-9 + 1e-12, reverse: far > median ? "1" : "" });
    plot.append(makeSvg("a", { href, class: "dot" }, makeSvg("title", {}, one ? `${one.id}: ${fixed(name, far)}` : `${photographs(count)}, the farthest first`),
      makeSvg("circle", { cx: place(far), cy: base + 9, r: DOT_PX / 2 - 0.5 }),
      !one && makeSvg("text", { x: place(far), y: base + 12 }, count > 9 ? "+" : count)));
  }
  const outliers = under.length + over.length, spread = `median ${fixed(name, median)}, quartiles ${fixed(name, first)} and ${fixed(name, third)}`;
  const caption = make("figcaption", {}, make("b", {}, titleOf(name)), ` n = ${counted(values.length)}${outliers ? `, ${counted(outliers)} outlying` : ""}`,
    namePool && make("span", {}, pool), make("span", {}, spread));
  return make("figure", { "data-name": name }, caption, oneTabStop(plot));
}

/** Outliers that would overlap share a dot, which has its farthest value, its nearest and its count. The farthest come first. */
function dotsOf(outliers, place) {
  const dots = [];
  for (const value of outliers) {
    const last = dots.at(-1);
    if (last && Math.abs(place(value) - place(last[0])) < DOT_PX) last.splice(1, 2, value, last[2] + 1);
    else dots.push([value, value, 1]);
  }
  return dots;
}

/** Each bar counts the sorted `values` from `from` up to but not including `to`, exactly as the list will. The ends are open. */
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
