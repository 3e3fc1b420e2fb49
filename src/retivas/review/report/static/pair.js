// Two photographs of an eye on the stage, in the baseline's pixels, with each vessel coloured by its change.
/* global $, pointsOf, pathOf, stroke, gapTo, edgesOf, drawLabel, viewer, beyondError, percent */
/* exported pairScene, sideBySide */
"use strict";

const WARP_TILES = 28, WARP_TILE_PX = 56, FULL_COLOUR_PCT = 20, MOST_LABELS = 6, FLICKER_MS = 600, BARE_FROM_PX = 9;
const NARROWER = [60, 150, 255], WIDER = [255, 160, 20];

/** `vessels` come in the order of their interest. `choose` is told of the one that is clicked, and the scene's `chosen` is picked out. */
function pairScene([baseline, later], { fields, map }, vessels, names, choose) {
  const { x, y, diameter, size: [width, height] } = fields[0], square = [x - diameter / 2, y - diameter / 2];
  const aligned = warped(later, fields[1], map), vesselAt = (position) =>
    position && vessels.find(({ lines }) => lines.some((line) => gapTo(line, position) < 8 / viewer.view.zoom));
  return {
    photograph: baseline, chosen: null,
    field: [Math.max(square[0], 0), Math.max(square[1], 0), Math.min(square[0] + diameter, width), Math.min(square[1] + diameter, height)],
    legend: [["less", "narrower"], ["more", "wider"], ["thin", "within the error"]],

    draw(context, pixel, bare) {
      const mode = $("#pair-layers :checked").value, first = mode === "flicker" ? Math.floor(Date.now() / FLICKER_MS) % 2 : mode === "baseline";
      if (first) context.drawImage(baseline, -0.5, -0.5, width, height);
      else context.drawImage(aligned, ...square, diameter, diameter);
      viewer.hint(first ? `Baseline: ${names[0]}` : `Later visit, aligned: ${names[1]}`, viewer.stage.style.cursor);
      clearTimeout(pairScene.timer);
      if (mode === "flicker") pairScene.timer = setTimeout(() => viewer.redraw(), FLICKER_MS - (Date.now() % FLICKER_MS));
      if (!bare && $("#pair-layers [name=changes]").checked) drawChanges(context, vessels, this.chosen, pixel);
    },

    hover(position) { viewer.stage.style.cursor = vesselAt(position) ? "pointer" : ""; },
    click: (position) => choose(vesselAt(position) ?? null),
  };
}

function drawChanges(context, vessels, chosen, pixel) {
  const real = (vessel) => beyondError(vessel.change, vessel.sd);
  for (const vessel of [...vessels].reverse()) {
    const strength = real(vessel) ? Math.min(0.5 + Math.abs(vessel.change) / FULL_COLOUR_PCT / 2, 1) : 0;
    const colour = (vessel.change < 0 ? NARROWER : WIDER).map((end) => Math.round(240 + (end - 240) * strength));
    // A vessel that is wide on the screen shows between two lines, so that its change can be seen.
    const bare = vessel === chosen || vessel.width > BARE_FROM_PX * pixel, width = real(vessel) ? (bare ? 2 : 4) : 1.2;
    const path = bare ? edgesOf(vessel.lines) : vessel.lines.reduce((all, line) => pathOf(pointsOf(line), all), new Path2D());
    context.globalAlpha = chosen && vessel !== chosen ? 0.3 : 1;
    if (real(vessel) || vessel === chosen) stroke(context, path, "#000", (width + 2) * pixel);
    stroke(context, path, `rgb(${colour})`, width * pixel);
  }
  context.globalAlpha = 1;
  for (const vessel of chosen ? [chosen] : vessels.filter(real).slice(0, MOST_LABELS)) {
    const points = vessel.lines.flatMap(pointsOf), middle = points[points.length >> 1];
    if (middle) drawLabel(context, `${vessel.name} ${percent(vessel.change, 0)}`, { x: middle.x, y: middle.y - middle.radius - 14 * pixel }, "#fff", 1.1 * pixel);
  }
}

/**
 * The later photograph in the square round the baseline's field. `map` is a cubic from the one field to the other, in diameters.
 * A page opened from disk may draw a picture but not read its pixels, so it is warped as a mesh of tiles.
 */
function warped(photograph, { x, y, diameter, size: [width, height] }, map) {
  const side = WARP_TILES * WARP_TILE_PX, canvas = Object.assign(document.createElement("canvas"), { width: side, height: side });
  const context = canvas.getContext("2d"), moved = (column, row) => {
    const u = column / WARP_TILES - 0.5, v = row / WARP_TILES - 0.5, terms = [1, u, v, u * u, u * v, v * v, u * u * u, u * u * v, u * v * v, v * v * v];
    return map.map((weights) => weights.reduce((sum, weight, at) => sum + weight * terms[at], 0));
  };
  for (let tile = 0; tile < WARP_TILES ** 2; tile++) {
    const column = (tile % WARP_TILES) + 0.5, row = Math.floor(tile / WARP_TILES) + 0.5, step = (right, down) => {
      const from = moved(column - right / 2, row - down / 2);
      return moved(column + right / 2, row + down / 2).map((value, axis) => (value - from[axis]) / WARP_TILE_PX);
    };
    const toLater = new DOMMatrix([...step(1, 0), ...step(0, 1), ...moved(column, row)]).translate(-column * WARP_TILE_PX, -row * WARP_TILE_PX);
    context.save();
    context.beginPath();
    context.rect((column - 0.5) * WARP_TILE_PX, (row - 0.5) * WARP_TILE_PX, WARP_TILE_PX, WARP_TILE_PX);
    context.clip();
    context.setTransform(toLater.inverse());
    context.drawImage(photograph, -(x + 0.5) / diameter, -(y + 0.5) / diameter, width / diameter, height / diameter);
    context.restore();
  }
  return canvas;
}

/** Photographs that could not be aligned, each under its name. */
function sideBySide(photographs, names) {
  const side = 1000;
  return {
    photograph: photographs[0], field: [0, 0, photographs.length * side, side],
    draw(context, pixel) {
      photographs.forEach((photograph, at) => {
        const zoom = side / Math.max(photograph.width, photograph.height), [width, height] = [photograph.width * zoom, photograph.height * zoom];
        context.drawImage(photograph, at * side + (side - width) / 2, (side - height) / 2, width, height);
        drawLabel(context, names[at], { x: (at + 0.5) * side, y: (side - height) / 2 + 12 * pixel }, "#fff", 1.1 * pixel);
      });
    },
  };
}

$("#pair-layers").onchange = () => viewer.redraw();
