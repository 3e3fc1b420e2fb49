// The summary: counts, causes and a histogram of each main measurement.
"use strict";

const MOST_CAUSES = 10, MOST_DOTS = 60;

function showSummary() {
  if (rows.some((row) => row.edited)) findFences();
  for (const button of $("#counts").children) {
    button.firstChild.textContent = counted(rows.filter(SHOW[button.dataset.show]).length);
    button.onclick = () => openGallery(button.dataset.show, "");
  }
  const causes = new Map();
  for (const row of rows) if (row.reason) causes.set(row.reason, (causes.get(row.reason) ?? 0) + 1);
  const ranked = [...causes].sort((one, other) => other[1] - one[1]);
  const lines = ranked.slice(0, MOST_CAUSES).map(([reason, count]) => [count, reason, reason]);
  const others = ranked.slice(MOST_CAUSES).reduce((sum, [, count]) => sum + count, 0);
  if (others) lines.push([others, "other causes", ""]);
  $("#causes").hidden = !lines.length;
  $("#causes div").replaceChildren(...lines.map(([count, text, search]) =>
    Object.assign(make("button", {}, make("b", {}, counted(count)), text), { onclick: () => openGallery("all", search) })));
  $("#plots").replaceChildren(...Object.keys(MEASURES).filter((name) => spreads[name].values.length).map(histogram));
}

function histogram(name) {
  const { values, first, median, third, low, high } = spreads[name];
  const [left, width, base] = [26, 248, 84];
  // Far outliers sit at the ends of the axis, so that they do not squeeze the rest into one bar.
  const reach = values.length >= 8 && third > first ? 4 * (third - first) : Infinity;
  const margin = values.at(-1) > values[0] ? 0 : Math.abs(values[0]) / 20 || 1;
  const [least, most] = [Math.max(values[0] - margin, first - reach), Math.min(values.at(-1) + margin, third + reach)];
  const share = (value) => Math.min(Math.max((value - least) / (most - least), 0), 1);
  const place = (value) => left + share(value) * width;
  const bins = new Array(Math.min(Math.max(Math.ceil(2 * Math.sqrt(values.length)), 9), 48)).fill(0);
  for (const value of values) bins[Math.min(Math.floor(share(value) * bins.length), bins.length - 1)]++;
  const plot = make("svg", { viewBox: "0 0 300 116", role: "img", "aria-label": `Histogram of ${titleOf(name)}` });
  const step = width / bins.length, tallest = Math.max(...bins);
  bins.forEach((count, at) => {
    const height = count && Math.max((count / tallest) * 76, 1);
    const box = { x: left + at * step, y: base - height, width: step - 1, height };
    const middle = least + ((at + 0.5) / bins.length) * (most - least);
    if (third > first && (middle < low || middle > high)) box.class = "outlying";
    plot.append(make("rect", box, make("title", {}, `${counted(count)} images`)));
  });
  plot.append(make("path", { d: `M${left} ${base}h${width}` }));
  const ticks = [[least, least > values[0] ? "≤" : ""], [(least + most) / 2, ""], [most, most < values.at(-1) ? "≥" : ""]];
  for (const [value, sign] of ticks) plot.append(make("text", { x: place(value), y: 112 }, sign + fixed(name, value)));

  const outliers = rows.filter((row) => isOutlier(row, name));
  outliers.sort((one, other) => Math.abs(other[name] - median) - Math.abs(one[name] - median));
  for (const row of outliers.slice(0, MOST_DOTS)) {
    const dot = make("circle", { cx: place(row[name]), cy: base + 8, r: 4.5 }, make("title", {}, `${row.id}: ${fixed(name, row[name])}`));
    dot.onclick = () => (location.hash = linkTo(row));
    plot.append(dot);
  }
  const spread = `median ${fixed(name, median)}, quartiles ${fixed(name, first)} and ${fixed(name, third)}`;
  const beyond = outliers.length ? `, ${counted(outliers.length)} outlying` : "";
  return make("figure", {}, make("figcaption", {}, make("b", {}, titleOf(name)), ` n = ${counted(values.length)}${beyond}`, make("span", {}, spread)), plot);
}

$("#copy").onclick = async () => {
  getSelection().selectAllChildren($("#methods"));
  await navigator.clipboard.writeText($("#methods").textContent);
  say("The methods paragraph is on the clipboard.");
};
