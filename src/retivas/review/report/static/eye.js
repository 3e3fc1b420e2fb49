// One eye: its pictures in the viewer, and its values beside them.
"use strict";

const eye = {
  row: null,

  /** A row's `cells`, and its `av` and `overlay` pictures. The editor asks its server instead. */
  async load(row) {
    const [cells, pictures] = await Promise.all([loadCells(row), picturesOf(row)]);
    return { cells, ...pictures };
  },

  async open(row) {
    this.row = row;
    const at = gallery.order.indexOf(row);
    $("#position").textContent = at < 0 ? "" : `${counted(at + 1)} of ${counted(gallery.order.length)}`;
    $("#previous").disabled = at <= 0;
    $("#next").disabled = at + 1 >= gallery.order.length;
    if (at >= 0) gallery.first = at - (at % CARDS_PER_PAGE);
    $("nav a:last-child").href = linkTo(row);
    // Nothing of the last eye stays on show under this one's name.
    this.state = null;
    viewer.show(null);
    $("#no-picture").hidden = true;
    showValues(row, {});
    await this.show(row, await this.load(row));
  },

  async show(row, state, keepView = false) {
    const { cells } = state, measured = Number(cells.n_arteries) >= 4 || Number(cells.n_veins) >= 4;
    const sources = row.status === "failed" ? [] : [fileOf(row, "photo.jpg"), state.av, measured && state.overlay];
    const [photograph, av, overlay] = await Promise.all(sources.map((source, at) =>
      (keepView && at === 0 && viewer.scene?.photograph) || (source && loadPicture(source))));
    if (row !== this.row) return;
    this.state = state;
    const point = (name) => (isBlank(cells[`${name}_x`]) ? null : { x: +cells[`${name}_x`], y: +cells[`${name}_y`] });
    const disc = point("disc") && { ...point("disc"), diameter: +cells.disc_diameter_px };
    const size = state.size ?? [av?.width, av?.height];
    const scene = { photograph, av, overlay, size, disc, fovea: point("fovea"), measured: state.measured, field: +cells.field_diameter_px };
    viewer.show(photograph && av ? scene : null, keepView);
    $("#no-picture").hidden = Boolean(viewer.scene);
    $("#no-picture").textContent = row.status === "failed" ? "This image could not be analysed."
      : "This image's folder has no pictures. To see and correct it, analyse it without --tables-only.";
    showValues(row, cells, state.automatic);
  },

  step(by) {
    const row = gallery.order[gallery.order.indexOf(this.row) + by];
    if (row) location.hash = linkTo(row);
  },
};

function loadPicture(src) {
  return new Promise((resolve) => {
    const picture = Object.assign(new Image(), { onload: () => resolve(picture), onerror: () => resolve(null), src });
  });
}

function showValues(row, cells, automatic = cells) {
  $("#name").textContent = row.id;
  $("#badges").replaceChildren(...(cells.eye ? [make("span", { class: "badge" }, `${cells.eye} eye`)] : []), ...badges(row));
  $("#reason").textContent = row.verdict === "rejected" ? "Its measurements are blank in results.csv." : row.reason;
  const line = (name, label, ...value) =>
    make("tr", { "data-name": name }, make("th", { title: run.dictionary[name]?.definition ?? "" }, label), make("td", {}, ...value));
  const measure = (name, suffix = "") => {
    const [label, unit] = MEASURES[name], text = (value) => (isBlank(value) ? "–" : fixed(name, value));
    const sd = isBlank(cells[`${name}_sd`]) ? "" : ` ± ${text(cells[`${name}_sd`])}`;
    const was = text(automatic[name]) === text(cells[name]) ? [] : [make("small", {}, `automatic ${text(automatic[name])}`)];
    const soft = make("span", { class: "soft" }, isBlank(cells[name]) ? "" : `${sd} ${unit}`);
    return line(name, label + suffix, make("b", {}, text(cells[name])), soft, ...was);
  };
  const unit = isBlank(cells.microns_per_pixel) ? "px" : "um";
  const of = (count, one, many) => (isBlank(count) ? "" : `, ${count} ${+count === 1 ? one : many}`);
  const disputed = isBlank(cells.av_disagreement) ? "–" : `${Math.round(100 * cells.av_disagreement)}%`;
  $("#values").replaceChildren(
    measure("avr"),
    measure(`crae_${unit}`, of(cells.n_arteries, "artery", "arteries")),
    measure(`crve_${unit}`, of(cells.n_veins, "vein", "veins")),
    ...["tortuosity_artery", "tortuosity_vein", "fractal_dimension", "vessel_density", "quality"].map((name) => measure(name)),
    line("av_disagreement", "Disputed by colour", make("b", {}, disputed)),
  );
  $("#notes").replaceChildren(...(cells.notes ? cells.notes.split("; ") : []).map((note) => make("li", {}, note)));
  $("#all-values").replaceChildren(...Object.keys(cells).filter((name) => name !== "notes").map((name) => {
    const { unit = "text" } = run.dictionary[name] ?? {};
    return line(name, name, isBlank(cells[name]) ? "–" : ["text", "1", "true/false", "count"].includes(unit) ? `${cells[name]}` : `${cells[name]} ${unit}`);
  }));
}

$("#previous").onclick = () => eye.step(-1);
$("#next").onclick = () => eye.step(1);
