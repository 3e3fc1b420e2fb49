// One photograph: loading it and the next, and showing it on the stage with its values beside it.
/* global $, extension, gallery, viewer, drawLayers, showValues, measured, loadPicture, whyNoPicture */
/* exported eye */
"use strict";

const eye = {
  row: null,
  /** The `cells` and `shapes` on show, and whatever else an extension loaded with them; null while they load. */
  state: null,
  /** The photographs of this row and the next, by row. */
  photographs: new Map(),

  async open(row) {
    const next = gallery.order[gallery.order.indexOf(row) + 1];
    // Nothing of the last eye stays on show under this one's name.
    Object.assign(this, { row, state: null });
    this.photographs = new Map([[row, this.photographOf(row)]]);
    this.fill(null);
    try {
      await this.show(row, await extension.loadEye(row));
    } catch (error) {
      if (row === this.row) viewer.show(null, { words: `This eye cannot be shown: ${error.message}` });
    }
    if (!next || row !== this.row) return;
    this.photographs.set(next, this.photographOf(next));
    extension.loadAhead(next);
  },

  close() { Object.assign(this, { row: null, state: null }); },

  photographOf(row) { return this.photographs.get(row) ?? loadPicture(row, "photo.jpg"); },

  /** Show a state of a row, if that is still the open one. The states that it is given last are shown last. */
  async show(row, state) {
    if (row !== this.row) return;
    const turn = (this.turn = {}), photograph = await this.photographOf(row);
    const overlay = photograph && !state.shapes && !row.corrected ? await loadPicture(row, "overlay.jpg") : null;
    const words = photograph ? "" : (await whyNoPicture(row))[1];
    if (row !== this.row || turn !== this.turn) return;
    const keepView = Boolean(this.state);
    this.state = state;
    this.fill(photograph && eyeScene(photograph, state.shapes, overlay), { keepView, words });
    if (!keepView) extension.opened(row);
  },

  fill(scene, options) {
    viewer.show(scene, options);
    this.showPanel();
    extension.changed();
  },

  showPanel() {
    const state = this.state ?? { cells: {} };
    showValues(this.row, state);
    measured.show(viewer.scene ? state : { cells: {} });
  },
};

/** A result that stored no shapes has its `overlay` picture instead. */
function eyeScene(photograph, shapes, overlay) {
  const size = shapes?.size ?? [photograph.naturalWidth, photograph.naturalHeight], { labels = [], setAside = [], unseen = [], cup, disc } = shapes ?? {};
  const legend = [
    ["artery", "artery", labels.includes(1)], ["vein", "vein", labels.includes(2)], ["unclassified", "unclassified", labels.includes(4)],
    ["excluded", "excluded", labels.includes(0)], ["aside", "not measured", setAside.length], ["cup", "cup", cup], ["unseen", "retina not seen", unseen.length],
  ];
  return {
    photograph, disc, field: shapes?.field ?? [0, 0, ...size], legend: legend.filter(([, , present]) => present),
    hint: shapes ? "" : "This result has no layers to switch. Open it with retivas review, or analyse it again.",
    draw(context, pixel, bare) {
      const on = (layer) => (bare ? layer === "photograph" : $(`#layers [name=${layer}]`).checked);
      if (!shapes) return context.drawImage(overlay && on("classes") ? overlay : photograph, -0.5, -0.5, ...size);
      drawLayers(context, { photograph, shapes: extension.adjust(shapes) }, { on, pixel, region: $("#region").value, chosen: measured.chosen, names: true });
      if (!bare) extension.draw(context, pixel);
    },
    hover(position, event) {
      measured.pointAt(position);
      extension.hover(position, event);
    },
    grab: (position, event) => extension.grab(position, event),
    click: (position, event) => extension.click(position, event),
  };
}

$("#region").onchange = () => {
  eye.showPanel();
  extension.changed();
  viewer.redraw();
};
