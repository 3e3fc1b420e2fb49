// What the server says of the chosen photographs and their run, and keeping the page's rows level with it.
/* global report */
import { ask } from "../editor/server.js";

/** A large run takes longer to answer for, and is asked less often, so that watching it does not slow it. */
const WATCH_MS = 250, RESTING = 10;
export const $ = (selector) => document.querySelector(selector);
export const sentence = (words) => words && `${words[0].toUpperCase()}${words.slice(1)}${/[.?]$/.test(words) ? "" : "."}`;
export const nameOf = (path) => path.split(/[/\\]/).filter(Boolean).pop() ?? path;
export const goTo = (step) => report.go(`#steps?step=${step}`);

/** The server's last answer. `fault` is why the last thing that the person did was refused. */
export const state = { project: null, work: {}, showing: 0, have: 0, fault: "", onChange: () => {} };
let turn = Promise.resolve(), timer = null;

/** Promises that the page is up to date. While a step runs, it goes on asking. */
export function update() {
  const work = async () => {
    clearTimeout(timer);
    const asked = Date.now(), { rows, ...now } = await ask("app/state", { showing: state.showing, have: state.have });
    const replaced = now.showing !== state.showing;
    if (replaced || (state.work.running && !now.work.running)) await report.refresh();
    Object.assign(state, now, { have: (replaced ? 0 : state.have) + rows.length });
    report.put(rows);
    if (now.work.running) timer = setTimeout(update, Math.min(Math.max(WATCH_MS, RESTING * (Date.now() - asked)), 20 * WATCH_MS));
  };
  return (turn = turn.then(work).catch((error) => { state.fault = error.message; state.work = {}; }).then(() => state.onChange()));
}

/** Promises the answer to a request, or null once its refusal is on show. */
export async function attempt(action, body) {
  state.fault = "";
  $("#steps-view").ariaBusy = true;
  const answer = await ask(`app/${action}`, body).catch((error) => { state.fault = error.message; return null; });
  $("#steps-view").ariaBusy = false;
  state.onChange();
  return answer;
}
