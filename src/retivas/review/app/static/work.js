// The steps that take time: what is filled in for them, starting and stopping them, and their progress.
/* global report */
import { settled } from "../editor/saving.js";
import { ask } from "../editor/server.js";
import { $, attempt, sentence, state, update } from "./state.js";

const { make, counted, setEnabled, say, onPress } = report.dom;
const LATEST = 4, scales = $("#analyze-form").elements.scale;
let filledFor = null, offered = null, commands = {};

const form = () => ({
  out: $("#out").value,
  scale: scales.value === "number" ? $("#microns").value.trim() || "?" : scales.value,
  by: $("#by").value,
  reference: $("#by").value && $("#reference").value.trim(),
  adjust: [...document.querySelectorAll("#adjust :checked")].map(({ value }) => value).filter((name) => $("#by").value && name !== $("#by").value),
});

export function progressWords({ stage, done, total, seconds }) {
  const left = !seconds ? "" : seconds < 60 ? ", under a minute left" : `, about ${counted(Math.round(seconds / 60))} min left`;
  return total ? `${stage}: ${counted(done)} of ${counted(total)}${left}` : "Working…";
}

/** A newly chosen project brings its own settings. After that, the fields are the person's. */
function fillForms() {
  const { project, scale, run } = state, columns = run?.columns ?? offered ?? [];
  if (project.source !== filledFor) {
    [filledFor, $("#out").value] = [project.source, project.out];
    $(`[name=scale][value="${typeof scale === "number" ? "number" : scale ?? ""}"]`).checked = true;
    $("#microns").value = typeof scale === "number" ? scale : "";
    askCommands();
  }
  if (String(columns) !== String(offered)) {
    const { by = columns.find((name) => /^group$/i.test(name)), adjust = [] } = report.run.study ?? {};
    $("#by").replaceChildren(make("option", { value: "" }, "None"), ...columns.map((name) => make("option", { value: name, ...(name === by && { selected: "" }) }, name)));
    $("#adjust").replaceChildren("Adjust for", ...columns.map((name) => make("label", { class: "bar" },
      make("input", { type: "checkbox", value: name, ...(adjust.includes(name) && { checked: "" }) }), name)));
    offered = columns;
    askCommands();
  }
  $("#grouped").hidden = !$("#by").value;
  for (const box of document.querySelectorAll("#adjust input")) box.parentElement.hidden = box.value === $("#by").value;
  $("#adjust").hidden = columns.length < 2;
}

/** Only the answer to the latest question is shown. */
export async function askCommands() {
  const mine = (askCommands.latest = ask("app/commands", form()).catch(() => ({}))), answer = await mine;
  if (mine === askCommands.latest) commands = answer;
  state.onChange();
}

export function showWork(step, blocked) {
  const { work, run, project } = state, command = !blocked && commands[step];
  $("#same").hidden = !command;
  if ($("#same code").textContent !== command) $("#same code").textContent = command || "";
  if (!project) return;
  fillForms();
  const labels = { analyze: !run ? "Analyse" : run.finished ? "Bring up to date" : "Go on", compare: "Compare", summarize: "Summarize" };
  for (const [name, label] of Object.entries(labels)) {
    const button = $(`[data-start=${name}]`), own = work.step === name, running = own && work.running, news = $(`[data-work=${name}]`);
    button.textContent = running ? "Stop" : label;
    setEnabled(button, running || !work.running);
    // The bar stays the same element while it moves.
    if (running && !news.querySelector("progress")) news.replaceChildren(make("progress", { "aria-label": "Progress" }), make("p", { class: "soft" }));
    if (running && work.total) Object.assign(news.firstChild, { max: work.total, value: work.done });
    if (running) news.lastChild.textContent = `${progressWords(work)}${name === "summarize" ? "" : ". If you stop, what is finished is kept."}`;
    else news.replaceChildren(...((own && work.notes) || []).map((note) => make("p", {}, sentence(note))));
  }
  $("#analyze-form fieldset").hidden = Boolean(work.running);
  // A scale that is typed but not applied must not be taken for the run's.
  const { scale } = form(), next = $("#analyze-form a"), applied = String(Number(scale.replace(",", ".")) || scale) === String(state.scale ?? "");
  next.hidden = !run?.finished || run.behind || !applied;
  const done = { analyze: !next.hidden, compare: run?.tables?.["changes.csv"], summarize: run?.tables?.["people.csv"] };
  for (const name in done) $(`[data-start=${name}]`).className = done[name] || work.running ? "next" : "primary";
  $("#see-changes").hidden = !done.compare;
  $("#see-study").hidden = !done.summarize;
  if (step === "analyze") showLatest();
}

function showLatest() {
  const rows = report.rows.filter((row) => row.folder).slice(-LATEST), cards = new Map([...$("#latest").children].map((card) => [card.dataset.key, card]));
  const wanted = rows.map((row) => {
    const key = `${report.run.stamp}/${row.folder}`, words = row.avr === null ? row.cause : `AVR ${row.avr.toFixed(3)}`;
    return cards.get(key) ?? make("a", { class: "card", href: report.linkTo(row), "data-key": key }, make("img", { src: `../${row.folder}/overlay.jpg`, alt: "" }),
      make("p", { class: "name", title: row.id }, row.id), make("p", { class: "soft", title: words }, words));
  });
  for (const card of cards.values()) if (!wanted.includes(card)) card.remove();
  $("#latest").append(...wanted.filter((card) => !card.isConnected));
}

for (const button of document.querySelectorAll("[data-start]")) {
  // The second click of a double click would stop what the first began.
  button.addEventListener("click", (event) => event.detail > 1 && event.preventDefault());
  button.form.addEventListener("input", ({ target }) => {
    if (target.id === "microns") scales.value = "number";
    askCommands();
  });
  button.form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (button.ariaDisabled === "true") return;
    button.focus();
    await settled();
    await attempt(state.work.running ? "stop" : button.dataset.start, form());
    await update();
  });
}
onPress($("#same button"), () => navigator.clipboard.writeText($("#same code").textContent).then(() => say("The command is copied.")));
