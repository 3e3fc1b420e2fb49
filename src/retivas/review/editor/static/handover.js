// Sending unsaved edits to a server that was started again. It has a new token, so they travel in its address.
/* global report */
import { control } from "./markup.js";
import { saving, send } from "./saving.js";

const { say } = report.dom;
let carried = JSON.parse(new URLSearchParams(location.search).get("unsaved")) ?? [];
if (location.search) history.replaceState(history.state, "", location.pathname + location.hash);

control("handover").onsubmit = (event) => {
  event.preventDefault();
  const { origin, hostname, pathname } = new window.URL(control("new-address").value), token = pathname.split("/")[1];
  if (!["127.0.0.1", "localhost"].includes(hostname) || !token) return say("Paste the whole address that retivas printed.", true);
  const edits = saving.failed.splice(0).map(({ row, edit, words, revision }) => ({ id: row.id, edit, words, revision }));
  location.assign(`${origin}/${token}/report/index.html?${new URLSearchParams({ unsaved: JSON.stringify(edits) })}${location.hash}`);
};

/** Send the edits that came with the address, in turn. Those of rows not yet loaded wait. */
export async function takeOver() {
  const rows = new Map(carried.length ? report.rows.map((row) => [row.id, row]) : []);
  const jobs = carried.filter(({ id }) => rows.has(id)).map((job) => ({ ...job, row: rows.get(job.id) }));
  carried = carried.filter(({ id }) => !rows.has(id));
  if (carried.length && rows.size) say(`This page has no ${carried[0].id}, so an edit could not be sent again.`, true);
  for (const [at, job] of jobs.entries()) {
    const answer = await send(job.row, job.edit, job.words, job.revision);
    for (const later of jobs.slice(at + 1)) if (answer && later.row === job.row && later.revision === job.revision) later.revision = answer.revision;
  }
}
