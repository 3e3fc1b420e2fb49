// One eye: loading it and the next, and showing it in the viewer with its values beside it.
/* global $, counted, setEnabled, onPress, address, extension, gallery, viewer, showValues, showMeasured, loadPicture, whyNoPicture */
/* exported eye */
"use strict";

const eye = {
  row: null,
  /** The `cells` and `shapes` on show, and whatever else an extension loaded with them; null while they load. */
  state: null,
  /** The photographs of this eye and the next, by row. */
  photographs: new Map(),

  async open(row) {
    const { order } = gallery, at = order.indexOf(row), next = order[at + 1];
    $("#position").textContent = at < 0 ? "" : `${counted(at + 1)} of ${counted(order.length)}`;
    setEnabled($("#previous"), at > 0);
    setEnabled($("#next"), Boolean(next));
    // Nothing of the last eye stays on show under this one's name.
    Object.assign(this, { row, state: null });
    this.photographs = new Map([[row, this.photographOf(row)]]);
    this.fill({ cells: {} }, null, false);
    $("#no-picture").hidden = true;
    try {
      await this.show(row, await extension.loadEye(row));
    } catch (error) {
      if (row === this.row) Object.assign($("#no-picture"), { hidden: false, textContent: `This eye cannot be shown: ${error.message}` });
    }
    if (!next || row !== this.row) return;
    this.photographs.set(next, this.photographOf(next));
    extension.loadAhead(next);
  },

  close() {
    Object.assign(this, { row: null, state: null });
    viewer.show(null);
  },

  photographOf(row) { return this.photographs.get(row) ?? loadPicture(row, "photo.jpg"); },

  /** Show a state of an eye, if that is still the open one. The states that it is given last are shown last. */
  async show(row, state) {
    if (row !== this.row) return;
    const turn = (this.turn = {}), photograph = await this.photographOf(row);
    const overlay = photograph && !state.shapes && !row.corrected ? await loadPicture(row, "overlay.jpg") : null;
    if (row !== this.row || turn !== this.turn) return;
    const again = Boolean(this.state);
    this.state = state;
    this.fill(state, photograph && { photograph, shapes: state.shapes, overlay }, again);
    $("#no-picture").hidden = Boolean(photograph);
    $("#no-picture").textContent = whyNoPicture(row)[1];
  },

  fill(state, scene, keepView) {
    viewer.show(scene, keepView);
    showValues(this.row, state);
    showMeasured(scene ? state : { cells: {} });
    $("#hint").textContent = scene && !scene.shapes ? "This result has no layers to switch. Open it with retivas review, or analyse it again." : "";
    extension.changed();
  },

  step(by) {
    const at = gallery.order.indexOf(this.row) + by;
    if (gallery.order[at]) address.go(gallery.linkTo(gallery.order[at], at));
  },
};

onPress($("#previous"), () => eye.step(-1));
onPress($("#next"), () => eye.step(1));
$("#region").onchange = () => { showMeasured(eye.state); viewer.redraw(); };
