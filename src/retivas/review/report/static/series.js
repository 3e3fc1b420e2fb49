// A plot of one calibre over an eye's visits, with its error, its trend and the changes of camera.
/* global make, makeSvg, isBlank, percent, changeText */
/* exported seriesPlot, visitName */
"use strict";

const visitName = (visit) => visit.date || visit.visit || visit.id;

/** `linkOf` gives a visit's address. The axis is in years if every visit has a date, and otherwise in the visits' order. */
function seriesPlot({ visits, trend }, name, title, chosen, linkOf) {
  const shown = visits.filter((visit) => !isBlank(visit[`${name}_pct`])).map((visit) => ({ visit, value: visit[`${name}_pct`], error: 2 * visit[`${name}_pct_sd`] }));
  if (shown.length < 2) return null;
  const dated = shown.every(({ visit }) => !isBlank(visit.years)) && shown.at(-1).visit.years > shown[0].visit.years;
  shown.forEach((point, at) => (point.time = dated ? point.visit.years : at));
  const [left, right, top, bottom] = [52, 284, 14, 108], [start, end] = [shown[0].time, shown.at(-1).time];
  const reach = Math.max(...shown.map(({ value, error }) => Math.abs(value) + error)), limit = [5, 10, 15, 20, 30, 50].find((round) => round >= reach) ?? Math.ceil(reach / 50) * 50;
  const across = (time) => left + ((time - start) / (end - start)) * (right - left), up = (value) => (top + bottom) / 2 - (value / limit) * (bottom - top) / 2;
  const plot = makeSvg("svg", { viewBox: "0 0 300 128", role: "img", "aria-label": `${title} over time: ${shown.map(({ value }) => percent(value)).join(", ")}` });

  for (const level of [-limit, 0, limit]) {
    plot.append(makeSvg("path", { d: `M${left - 10} ${up(level)}H${right + 10}`, class: level ? "axis" : "zero" }),
      makeSvg("text", { x: left - 14, y: up(level) + 4, class: "end" }, percent(level, 0)));
  }
  plot.append(makeSvg("text", { x: left - 10, y: 124, class: "start" }, shorter(visitName(shown[0].visit))),
    makeSvg("text", { x: right + 10, y: 124, class: "end" }, shorter(visitName(shown.at(-1).visit))));
  shown.forEach(({ visit, time }, at) => {
    const before = shown[at - 1];
    if (!before || (visit.camera === before.visit.camera && visit.camera_changed === before.visit.camera_changed)) return;
    const x = across((time + before.time) / 2), named = visit.camera !== before.visit.camera;
    plot.append(makeSvg("g", { class: "camera" }, makeSvg("title", {}, named ? `The camera changed to ${visit.camera || "one with no name"}` : "The size of the field changed"),
      makeSvg("path", { d: `M${x} ${top - 2}V${bottom}` }), makeSvg("text", { x: Math.min(Math.max(x, left + 10), right - 14), y: top - 5 }, named ? "new camera" : "new setting")));
  });

  const slope = trend?.[`${name}_pct_per_year`];
  if (dated && !isBlank(slope)) {
    const weight = ({ error }) => 1 / (error ** 2 || 1), mean = (key) => shown.reduce((sum, point) => sum + weight(point) * point[key], 0) / shown.reduce((sum, point) => sum + weight(point), 0);
    const [from, to] = [start, end].map((time) => `${across(time)} ${up(mean("value") + slope * (time - mean("time")))}`);
    plot.append(makeSvg("path", { d: `M${from}L${to}`, class: "trend" }));
  }
  for (const { visit, time, value, error } of shown) {
    const x = across(time);
    plot.append(makeSvg("a", { href: linkOf(visit), tabindex: -1, class: visit === chosen ? "point chosen" : "point" },
      makeSvg("title", {}, `${visitName(visit)}: ${percent(value)} ± ${(error / 2).toFixed(1)}`),
      makeSvg("rect", { x: x - 9, y: top, width: 18, height: bottom - top, class: "reach" }),
      makeSvg("path", { d: `M${x} ${up(value - error)}V${up(value + error)}m-3 0h6M${x - 3} ${up(value - error)}h6` }), makeSvg("circle", { cx: x, cy: up(value), r: 4 })));
  }
  const rate = isBlank(slope) ? [] : [changeText(slope, trend[`${name}_pct_per_year_sd`]), " a year"];
  return make("figure", { "data-name": name }, make("figcaption", {}, make("b", {}, title), " ", ...rate), plot);
}

const shorter = (words) => (words.length > 18 ? `…${words.slice(-17)}` : words);
