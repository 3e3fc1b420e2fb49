// Puts the editor's controls in the report's slots. Every module that needs them imports this one.
/* global report */

const controls = new Map();
for (const template of document.querySelectorAll("template[data-editor]")) {
  const name = template.dataset.editor;
  for (const element of template.content.querySelectorAll("[id]")) controls.set(element.id, element);
  report.slot(name)[name === "tools" ? "replaceChildren" : "append"](template.content);
}

/** One of the editor's own elements, by its id. */
export const control = (id) => controls.get(id);
