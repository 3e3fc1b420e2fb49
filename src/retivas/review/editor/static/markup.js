// Puts the editor's controls in the report's slots. Every module that needs them imports this one.
/* global report */

for (const template of document.querySelectorAll("template[data-for]")) {
  const name = template.dataset.for;
  report.slot(name).replaceChildren(name === "notices" ? report.dom.make("div", { id: "notices" }, template.content) : template.content);
}

const controls = new Map(["header", "notices", "tools", "verdicts"].flatMap((name) =>
  [...report.slot(name).querySelectorAll("[id]")].map((element) => [element.id, element])));

/** One of the editor's own elements, by its id. */
export const control = (id) => controls.get(id);
