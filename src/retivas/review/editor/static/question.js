// The one question that an eye asks: whether edits that were made on a like photograph are its own, or else how its
// most doubtful vessel is to be read.
/* global report */
import { control } from "./markup.js";
import { saving, send } from "./saving.js";
import { ask } from "./server.js";
import { beside } from "./vessel-tools.js";

const { pointsOf, pathOf, stroke } = report.drawing, { make, onPress } = report.dom;
const READINGS = { artery: "an artery", vein: "a vein", merged: "two vessels that run together", none: "no retinal vessel" };
const ANSWERS = { artery: "An artery", vein: "A vein", merged: "Two vessels", none: "No vessel" };

/** By an eye's state: what the answers would do, in words. They are measured after the edit has been shown. */
const effects = new WeakMap();

function effectsOf(row, state) {
  if (!effects.has(state) && !report.run.masked) {
    effects.set(state, "");
    ask("effects", { folder: row.folder }).then(({ revision, probability, changed, kept }) => {
      const [yes, no] = [changed, kept].map((avr) => avr?.toFixed(3) ?? "blank"), chance = Math.max(Math.round(100 * probability), 1);
      if (revision === state.revision) effects.set(state, ` The chance is ${chance}%. AVR is then ${yes}, and otherwise ${no}.`);
      showQuestion();
    }, () => {});  // the question stands without them
  }
  return effects.get(state) ?? "";
}

/** The question on show, or null. None is asked while an edit is on its way, so that no key answers an unseen one. */
function question() {
  const { row, state } = report;
  if (!state?.revision || saving.pending.some((job) => job.row === row)) return null;
  const { offered, doubt } = state;
  if (offered.length) {
    const words = ["Is this the same photograph?", ` One that looks the same has these edits: ${offered.join(", ")}.`];
    return { kind: "adopt", words, answers: ["Apply them", "Another photograph"] };
  }
  if (!doubt || row.verdict) return null;
  const words = [`Is the vessel between the dashes ${READINGS[doubt.alternative]}?`, `${effectsOf(row, state)} It is read as ${READINGS[doubt.readAs]}.`];
  return { kind: "doubt", words, answers: [ANSWERS[doubt.alternative], ANSWERS[doubt.readAs]], lines: doubt.lines };
}

export function showQuestion() {
  const asked = question(), { row, state } = report, idle = state?.revision && !row.verdict && !saving.pending.length;
  control("asked").replaceChildren(...(asked ? [make("b", {}, asked.words[0]), asked.words[1]] : [make("span", { class: "soft" }, idle ? state.advice : "")]));
  control("answers").hidden = !asked;
  ["change", "keep"].forEach((id, at) => (control(id).firstChild.textContent = asked?.answers[at] ?? ""));
}

/** Zoom to the vessel in question, and say whether there is one. */
export function lookAtQuestion() {
  const { lines } = question() ?? {};
  if (lines) report.lookAt(lines);
  return Boolean(lines);
}

export async function answer(yes) {
  const { kind } = question() ?? {}, { row } = report;
  if (kind && (await send(row, { kind, yes }, "answering the question")) && row === report.row && !lookAtQuestion()) report.lookAt(report.state.shapes.measured.flatMap(({ lines }) => lines));
}

/** Two dashed lines, far enough apart to leave the vessel itself in plain view. */
export function drawQuestion(context, pixel) {
  for (const line of question()?.lines ?? []) {
    const points = pointsOf(line), room = Math.max(...points.map(({ radius }) => radius)) + 9 * pixel;
    for (const side of [-room, room]) {
      const path = pathOf(beside(points, side));
      stroke(context, path, "#000", 4 * pixel);
      stroke(context, path, "#fff", 2 * pixel, [6 * pixel, 5 * pixel]);
    }
  }
}

onPress(control("change"), () => answer(true), { once: true });
onPress(control("keep"), () => answer(false), { once: true });
