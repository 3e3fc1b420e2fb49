// The first step: walking through this computer's folders to the photographs or to a manifest.
/* global report */
import { $, attempt, goTo, state, update } from "./state.js";
import { isUnsaved } from "./table.js";

const { make, say, counted, onPress, oneTabStop } = report.dom;
let shown = null;

function buttons(element, entries) {
  element.replaceChildren();
  for (const [name, path, kind, action] of entries) onPress(element.appendChild(make("button", { class: kind, title: path }, name)), () => action(path), { once: true });
  oneTabStop(element);
}

async function browse(path, focus = true) {
  const folder = await attempt("folder", { path });
  if (!folder) return false;
  const { above, places, inside, more, pictures, recent } = (shown = folder);
  if (focus || !$("#path").value) $("#path").value = folder.path;
  buttons($("#above"), [...above.map(([name, to]) => [name, to, "crumb", browse]), ...places.map(([name, to]) => [name, to, "soft", browse])]);
  buttons($("#inside"), inside.map(([name, to, isFolder]) => [name, to, ...(isFolder ? ["folder", browse] : ["file", choose])]));
  buttons($("#recent .names"), recent.map((source) => [source, source, "folder", choose]));
  $("#recent").hidden = !recent.length;
  $("#pictures").textContent = `${pictures ? counted(pictures) : "No"} picture${pictures === 1 ? "" : "s"} directly in this folder. The folders inside it are searched too.${
    more ? ` ${counted(more)} more names are not listed: type the path.` : ""}`;
  if (focus) ($("#inside button") ?? $("#choose")).focus();
  return true;
}

async function choose(path) {
  if (isUnsaved()) return say("The table has changes. Save or discard them first.", true);
  const chosen = await attempt("choose", { path });
  await update();
  if (chosen && !state.problem) goTo("due");
}

/** The first listing is of the folder that holds what was chosen, or else of the home folder. */
export async function showChooser() {
  const start = shown?.path ?? (state.project ? state.project.folder || `${state.project.source}/..` : "~");
  if (!(await browse(start, false))) await browse("~", false);
}

$("#typed").addEventListener("submit", (event) => {
  event.preventDefault();
  if ($("#path").value.trim()) choose($("#path").value);
});
