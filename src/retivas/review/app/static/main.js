// The app: a view of the steps from a folder to saved tables, added to the editor's page.
/* global report */
import { settled } from "../editor/saving.js";
import { showChooser } from "./chooser.js";
import { $, attempt, goTo, nameOf, sentence, state, update } from "./state.js";
import { isUnsaved, showTable } from "./table.js";
import { askCommands, progressWords, showWork } from "./work.js";

const { make, counted, onPress } = report.dom;
const panels = new Map([...document.querySelectorAll("[data-step]")].map((panel) => [panel.dataset.step, panel]));
const links = new Map([...panels].map(([name, panel]) => [name, make("a", { href: `#steps?step=${name}` }, make("b", {}, panel.dataset.title), make("small"))]));
let step = null, listed = null;

/** By step: whether it is done, and a few words on where it stands. */
function standing() {
  const { project, problem, run, work } = state, ready = run?.finished && !run.behind, left = report.unreviewed;
  const counts = ["ok", "ungradable", "failed"].map((status) => [report.rows.filter((row) => row.status === status).length, status]);
  const made = (name) => (ready && run.tables[name] ? [true, "Up to date"] : [false, "Optional"]);
  return {
    photographs: [project && !problem, !project ? "Or a manifest" : problem ? "Cannot be used" : `${nameOf(project.source)}: ${counted(project.count)} photograph${project.count === 1 ? "" : "s"}`],
    table: isUnsaved() ? [false, "Not saved"] : project?.manifest ? [!problem, nameOf(project.manifest)] : [false, "Optional"],
    analyze: [ready, !run ? "Not started" : !run.finished ? `Stopped${run.allShown ? ` at ${counted(report.rows.length)} of ${counted(run.total)}` : ""}`
      : run.behind ? "Not up to date" : counts.filter(([count]) => count).map(([count, status]) => `${counted(count)} ${status}`).join(", ")],
    review: [ready && !left, !ready ? "Check and correct" : left ? `${counted(left)} left to review` : "All reviewed"],
    compare: made("changes.csv"),
    summarize: made("people.csv"),
    save: [false, "For Excel, R or SPSS"],
    ...(work.running && { [work.step]: [false, progressWords({ ...work, seconds: null })] }),
  };
}

/** The step that must come before this one, and why. */
function obstacle() {
  const { project, run, work } = state, later = !["photographs", "table", "analyze"].includes(step);
  if (work.running) return step !== work.step && [work.step, "A step is running. Wait for it to end, or stop it."];
  if (step === "photographs") return null;
  if (!project) return ["photographs", "Choose the photographs first."];
  if (!later && project.source === project.out) return ["photographs", "These are results alone. To analyse again, choose their photographs, and give this folder for the results."];
  if (step !== "table" && isUnsaved()) return ["table", "The table has changes. Save or discard them first."];
  if (later && !run?.finished) return ["analyze", "The analysis must reach its end first."];
  if (later && run.behind) return ["analyze", "The table or the photographs have changed. Bring the analysis up to date first."];
  if (step === "compare" && !run.subjects) return ["table", "This needs each photograph's subject."];
  return null;
}

function draw() {
  const { work, problem, fault, run, project } = state;
  // Anything longer would wrap the header, and move the picture under a grader's pointer.
  if ($("#to-steps")) $("#to-steps").textContent = work.running && work.total ? `Steps ${Math.floor(100 * work.done / work.total)}%` : "Steps";
  if (report.viewName !== "steps" || !step) return;
  const stands = standing(), [first, why] = obstacle() || [];
  for (const [name, link] of links) {
    link.classList.toggle("done", Boolean(stands[name][0]));
    link.setAttribute("aria-current", name === step ? "step" : "false");
    link.lastChild.textContent = stands[name][1];
    panels.get(name).hidden = name !== step;
  }
  panels.get(step).classList.toggle("waiting", Boolean(why));
  $("#blocked").hidden = !why;
  if (why && $("#blocked").firstChild?.data !== `${why} `) $("#blocked").replaceChildren(`${why} `, make("a", { href: `#steps?step=${first}` }, `Go to ${panels.get(first).dataset.title}`));
  // A message that begins with a file's name keeps its case.
  const words = fault || (work.step === step && work.error) || problem || "", shown = /^\S+[./\\]\w/.test(words) ? words : sentence(words);
  if ($("#fault").textContent !== shown) Object.assign($("#fault"), { textContent: shown, hidden: !shown }).scrollIntoView({ block: "nearest" });
  showWork(step, why);
  $("#kept").textContent = project?.out ?? "";
  if (listed === (listed = JSON.stringify(run?.tables))) return;
  $("#tables").replaceChildren(...Object.entries(run?.tables ?? {}).map(([name, about]) => {
    const button = make("button", { class: "file" }, make("b", {}, nameOf(name)), about);
    onPress(button, () => download(name), { once: true });
    return button;
  }));
}

/** The server is asked first, since a browser shows no reason for a download that fails. */
async function download(name) {
  await settled();
  if (await attempt("settle")) make("a", { href: `../app/tables/${name}`, download: "" }).click();
}

/** With no step named, this is the one that was last on show, or else the first that is still to do. */
async function show({ step: named } = {}) {
  state.fault = "";
  await settled();
  await update();
  const { project, problem, run, work } = state;
  const due = work.running ? work.step : !project || problem ? "photographs" : !run ? "table" : !run.finished || run.behind ? "analyze" : "review";
  step = panels.has(named) ? named : named === "due" ? due : step ?? due;
  draw();
  panels.get(step).querySelector("h2").focus({ preventScroll: true });
  if (step === "photographs") await showChooser();
  else if (step === "table" && !obstacle()) await showTable();
  else if (project) await askCommands();
}

$("#steps").append(...[...links.values()].map((link) => make("li", {}, link)));
onPress($("#save-all"), () => download("retivas-tables.zip"), { once: true });
report.addView({ name: "steps", title: "Steps", element: $("#steps-view"), show });
report.extend({ firstView: "steps", changed: draw, howTo: (command) => `Go to Steps, and press ${sentence(command)}` });
state.onChange = draw;
addEventListener("focus", update);
// An address may be left from an app that was closed.
addEventListener("DOMContentLoaded", () => update().then(() => !state.project && location.hash.startsWith("#eye") && goTo("photographs")));
