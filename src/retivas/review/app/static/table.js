// The second step: the table of subjects, eyes, dates and groups. Its first row is the header.
/* global report */
import { $, attempt, goTo, state, update } from "./state.js";

const { make, onPress } = report.dom;
let table = null, saved = "null", beforePaste = null, source = null;

export const isUnsaved = () => JSON.stringify(table) !== saved;
const cellAt = (row, column) => $("#people").rows[row]?.cells[column + 1]?.querySelector("input");
const placeOf = (input) => [input.closest("tr").rowIndex, input.parentElement.cellIndex - 1];

/** Read the table again, unless it holds something that is not saved. */
export async function showTable() {
  if (isUnsaved()) return;
  const answer = await attempt("table");
  if (isUnsaved()) return;
  [table, source] = [answer?.table ?? null, state.project.source];
  saved = JSON.stringify(table);
  $("#table-path").value = answer?.path ?? "";
  draw();
}

function draw(words = "", undo = null) {
  const [header = [], ...rows] = table ?? [], size = Math.min(45, Math.max(8, ...rows.map(([image]) => image.length)));
  const cell = (row, value, at) => make("td", {}, make("input", {
    value, "aria-label": `${header[at]} of ${row[0]}`, autocomplete: "off", spellcheck: false, ...(at ? { size: 1 } : { readonly: "", size }),
  }));
  // The rows have the numbers that a spreadsheet gives them, which are those in messages.
  $("#people").replaceChildren(make("thead", {}, make("tr", {}, make("th"), ...header.map((name) => make("th", {}, name)))),
    make("tbody", {}, ...rows.map((row, at) => make("tr", {}, make("th", {}, at + 2), ...row.map((...each) => cell(row, ...each))))));
  beforePaste = undo;
  $("#pasted").textContent = words;
  $("#unpaste").hidden = !undo;
  $("#exists").hidden = true;
  changed();
}

const changed = () => {
  $("#skip").textContent = isUnsaved() ? "Discard the changes" : "Skip";
  state.onChange();
};

async function save(replace) {
  const answer = isUnsaved() ? await attempt("save-table", { table, source, path: $("#table-path").value, replace }) : {};
  $("#exists").hidden = !answer?.exists;
  if (answer?.exists) $("#exists span").textContent = `${answer.exists} is a file of your own. Save under another name, or replace it.`;
  if (!answer || answer.exists) return;
  saved = JSON.stringify(table);
  await update();
  source = state.project.source;
  changed();
  if (!state.problem) return goTo("analyze");
  const [, row, name] = state.problem.match(/, row (\d+), column (.+?):/) ?? [], wrong = name && cellAt(row - 1, table[0].indexOf(name));
  wrong?.setAttribute("aria-invalid", "true");
  wrong?.focus();
}

$("#people").addEventListener("input", ({ target }) => {
  const [row, column] = placeOf(target);
  table[row][column] = target.value;
  target.removeAttribute("aria-invalid");
  $("#unpaste").hidden = true;
  changed();
});
$("#people").addEventListener("keydown", (event) => {
  const [row, column] = placeOf(event.target), step = { ArrowUp: -1, ArrowDown: 1, Enter: event.shiftKey ? -1 : 1 }[event.key];
  if (event.key === "Escape") $("#save-table").focus();
  if (!step || event.isComposing) return;
  event.preventDefault();
  cellAt(row + step, column)?.focus();
  document.activeElement.select();
});
$("#people").addEventListener("paste", async (event) => {
  const text = event.clipboardData.getData("text/plain"), [row, column] = placeOf(event.target);
  if (!/[\t\n]/.test(text.replace(/\r?\n$/, ""))) return;
  event.preventDefault();
  const before = table, answer = await attempt("paste", { table, text, row, column });
  if (!answer) return;
  table = answer.table;
  draw(answer.words, before);
  cellAt(row, column).focus();
});
onPress($("#unpaste"), () => {
  table = beforePaste;
  draw();
  cellAt(1, 1).focus();
});
$("#adding").addEventListener("submit", (event) => {
  event.preventDefault();
  const name = $("#new-column").value.trim(), column = () => table[0].findIndex((header) => header.toLowerCase() === name.toLowerCase());
  if (!table || !name) return;
  if (column() < 0) table = table.map((row, at) => [...row, at ? "" : name]);
  event.target.reset();
  draw();
  cellAt(1, column()).focus();
});
$("#saving").addEventListener("submit", (event) => {
  event.preventDefault();
  save(false);
});
$("#table-path").addEventListener("input", () => ($("#exists").hidden = true));
onPress($("#overwrite"), () => save(true), { once: true });
onPress($("#skip"), () => {
  if (!isUnsaved()) return goTo("analyze");
  const typed = table;
  table = JSON.parse(saved);
  draw("The changes are discarded.", typed);
}, { once: true });
addEventListener("beforeunload", (event) => isUnsaved() && event.preventDefault());
