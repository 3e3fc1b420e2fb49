// The two photographs of a pair in the baseline's frame, with its vessels coloured by their change.
// A page opened from disk may draw a picture but not read its pixels, so the follow-up is warped as a mesh of tiles.
"use strict";

window.PairPicture = class {
  static SIDE = 1400;
  static TILES = 28;
  static FULL_COLOUR_PCT = 20;

  constructor(stage, onVessel) {
    this.canvas = stage.querySelector("canvas");
    this.svg = stage.querySelector("svg");
    this.onVessel = onVessel;
    this.layers = [];
  }

  // Takes the two photographs, either of which may be null, and the pair's shapes, which are null unless it matched.
  set(photographs, shapes, vessels) {
    const side = this.constructor.SIDE;
    this.svg.replaceChildren();
    this.choose(-1);
    this.canvas.width = side;
    this.canvas.height = shapes ? side : side / 2;
    if (!shapes) {
      this.layers = [this.sideBySide(photographs)];
      return;
    }
    this.layers = [this.baseline(photographs[0], shapes), this.followUp(photographs[1], shapes)];
    const field = shapes.fields[0], half = field.diameter / 2;
    this.svg.setAttribute("viewBox", `${field.x - half} ${field.y - half} ${field.diameter} ${field.diameter}`);
    vessels.forEach((vessel, index) => this.drawVessel(vessel, index, shapes.lines[index], field.diameter / 700));
  }

  show(layer) {
    this.canvas.getContext("2d").drawImage(this.layers[layer] ?? this.layers[0], 0, 0);
  }

  choose(index) {
    this.svg.classList.toggle("choosing", index >= 0);
    [...this.svg.children].forEach((group, own) => group.classList.toggle("chosen", own === index));
  }

  blank() {
    const canvas = Object.assign(document.createElement("canvas"), { width: this.canvas.width, height: this.canvas.height });
    const context = canvas.getContext("2d");
    context.fillRect(0, 0, canvas.width, canvas.height);
    return context;
  }

  sideBySide(photographs) {
    const context = this.blank(), half = this.canvas.height;
    photographs.forEach((photograph, place) => {
      if (!photograph) return;
      const zoom = half / Math.max(photograph.width, photograph.height);
      const width = photograph.width * zoom, height = photograph.height * zoom;
      context.drawImage(photograph, place * half + (half - width) / 2, (half - height) / 2, width, height);
    });
    return context.canvas;
  }

  // Draws a photograph so that one unit is its field's diameter, and the origin is its field's centre.
  drawInField(context, photograph, field) {
    const [width, height] = field.size, unit = field.diameter;
    context.drawImage(photograph, -(field.x + 0.5) / unit, -(field.y + 0.5) / unit, width / unit, height / unit);
  }

  baseline(photograph, shapes) {
    const context = this.blank(), side = this.canvas.width;
    context.setTransform(side, 0, 0, side, side / 2, side / 2);
    if (photograph) this.drawInField(context, photograph, shapes.fields[0]);
    return context.canvas;
  }

  followUp(photograph, shapes) {
    const context = this.blank(), side = this.canvas.width, tiles = this.constructor.TILES, size = side / tiles;
    const moved = (column, row) => {
      const x = column / tiles - 0.5, y = row / tiles - 0.5;
      const terms = [1, x, y, x * x, x * y, y * y, x * x * x, x * x * y, x * y * y, y * y * y];
      return shapes.map.map((weights) => weights.reduce((sum, weight, index) => sum + weight * terms[index], 0));
    };
    for (let tile = 0; photograph && tile < tiles * tiles; tile++) {
      const column = (tile % tiles) + 0.5, row = Math.floor(tile / tiles) + 0.5, centre = moved(column, row);
      const step = (right, down) => {
        const from = moved(column - right / 2, row - down / 2);
        return moved(column + right / 2, row + down / 2).map((value, axis) => (value - from[axis]) / size);
      };
      const toFollowUp = new DOMMatrix([...step(1, 0), ...step(0, 1), ...centre]).translate(-column * size, -row * size);
      context.save();
      context.beginPath();
      context.rect((column - 0.5) * size, (row - 0.5) * size, size, size);
      context.clip();
      context.setTransform(toFollowUp.inverse());
      this.drawInField(context, photograph, shapes.fields[1]);
      context.restore();
    }
    return context.canvas;
  }

  drawVessel(vessel, index, lines, pen) {
    const element = (name) => document.createElementNS(this.svg.namespaceURI, name);
    const change = vessel.width_change_pct, group = element("g");
    const width = pen * (Math.abs(change) > 2 * vessel.width_change_pct_sd ? 5 : 2);
    const strength = Math.min(Math.abs(change) / this.constructor.FULL_COLOUR_PCT, 1);
    const colour = (change < 0 ? [40, 120, 255] : [255, 150, 0]).map((end) => Math.round(240 + (end - 240) * strength));
    for (const [stroke, strokeWidth] of [["#000", width + 1.6 * pen], [`rgb(${colour})`, width]]) {
      const path = group.appendChild(element("path"));
      path.setAttribute("d", lines.map((line) => `M${line.join(" ")}`).join(""));
      path.setAttribute("stroke", stroke);
      path.setAttribute("stroke-width", strokeWidth);
    }
    group.addEventListener("click", () => this.onVessel(index));
    this.svg.append(group);
  }
};
