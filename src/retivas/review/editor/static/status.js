// What the page says about saving: the word in the header, the edits that were not saved, and the verdict's buttons.
/* global report */
import { control } from "./markup.js";
import { catchUp, saving, send } from "./saving.js";
import { isGone } from "./server.js";

const { make, counted, setEnabled, onPress } = report.dom;
const RETRY_MS = 4000;
let listed = [], retrying = null;

export function showStatus() {
  const { pending, failed, trouble } = saving, { row, state } = report;
  if (saving.saved !== row) saving.saved = null;
  const [words, kind] = failed.length ? ["Not saved", "fault"] : pending.length ? ["Saving…", "waiting"]
    : trouble ? ["Saved, but not in results.csv", "fault"] : [saving.saved ? "Saved" : "", ""];
  Object.assign(control("saved"), { textContent: words, className: kind });
  document.body.classList.toggle("busy", pending.length > 0);
  const left = report.unreviewed;
  control("left").textContent = left ? `${counted(left)} left to review` : report.rows.length ? "All reviewed" : "";
  if (saving.grader) control("left").prepend(`${saving.grader}${report.run.apart ? ", second grading" : ""} · `);
  control("export").hidden = Boolean(report.run.masked || report.run.apart || !report.rows.length);
  Object.assign(control("trouble"), { textContent: trouble, hidden: !trouble });
  if (trouble) retrying ??= setTimeout(() => catchUp().catch(() => {}).finally(() => { retrying = null; showStatus(); }), RETRY_MS);
  showUnsaved();

  // While an eye loads, a verdict is taken and waits for it.
  const open = Boolean(row) && row.status !== "failed" && (!state || Boolean(state.revision));
  const waiting = pending.some((job) => job.row === row);
  for (const [id, verdict] of [["accept", "accepted"], ["reject", "rejected"]]) {
    setEnabled(control(id), open && !report.withoutPicture);
    control(id).setAttribute("aria-pressed", String(row?.verdict === verdict));
  }
  for (const id of ["undo", "redo"]) {
    setEnabled(control(id), open && (waiting || Boolean(state?.[id])));
    control(id).title = state?.[id] ? `${id === "undo" ? "Undo" : "Redo"} ${state[id]}` : "";
  }
}

function showUnsaved() {
  const { failed } = saving;
  if (failed.length === listed.length && failed.every((job, at) => job === listed[at])) return;
  listed = [...failed];
  control("unsaved").hidden = !failed.length;
  control("handover").hidden = !failed.some(({ error }) => isGone(error));
  control("unsaved").replaceChildren(...failed.map((job) => {
    const { row, edit, words, error } = job, unlikely = error.status === 422;
    const [again, dismiss] = [unlikely ? "Save it all the same" : "Try again", "Dismiss"].map((text) => make("button", {}, text));
    const forget = () => { saving.failed = saving.failed.filter((other) => other !== job); showStatus(); };
    onPress(again, () => { forget(); send(row, unlikely ? { ...edit, sure: true } : edit, words, job.revision); }, { once: true });
    onPress(dismiss, forget, { once: true });
    // What the server refused, it would refuse again.
    const buttons = error.status >= 400 && error.status < 500 && !unlikely ? [dismiss] : [again, dismiss];
    const advice = error.status === 409 ? " Look at it as it is now, and do that again if you still want to." : "";
    const link = make("a", { href: report.linkTo(row) }, row.id);
    return make("li", {}, make("span", { class: "grow" }, make("b", {}, "Not saved: "), `${words} on `, link, `, because ${error.message}.${advice}`), ...buttons);
  }));
}
