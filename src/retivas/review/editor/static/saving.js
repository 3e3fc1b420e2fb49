// The eyes that are open, and the passage of each edit to the server.
//
// An eye's loading and its edits take turns, so a key that is typed while it loads waits for it. Each edit names the
// revision that it was made on, and the server refuses one that is out of date.
/* global report */
import { ask } from "./server.js";

const KEPT_EYES = 4, STALE = 409, REFUSED = 400, UNLIKELY = 422;
/** An eye has one of each of these, so a later one takes an earlier one's place. */
const SINGLE = ["accept", "disc", "fovea"], STEPS = ["undo", "redo"];

export const saving = {
  /** The edits that have not been answered, oldest first. Each has its `row`, the `edit`, and `words` for it. */
  pending: [],
  /** The edits that were not saved, with their `error`. They stay until they are made again or dismissed. */
  failed: [],
  /** The row that an edit was last saved for, until the person goes elsewhere. */
  saved: null,
  /** Why results.csv lags behind the edits, if it does. */
  trouble: "",
  grader: "",
  /** The rows whose files in the report may be out of date. */
  edited: new Set(),
  /** Told whenever any of these changes. */
  onChange: () => {},
};

const eyes = new Map();

class OpenEye {
  /** The last state that the server gave. It has no `revision` if the eye cannot be edited. */
  state = null;
  /** Counts the times that the state changed under the person. An edit that was made before one is not sent. */
  surprises = 0;
  /** Counts the edits that failed. An undoing that was typed before one did would take back another, and is not sent. */
  failures = 0;
  turn = Promise.resolve();

  constructor(row) { this.row = row; }

  inTurn(work) {
    const done = this.turn.then(work);
    this.turn = done.catch(() => {});
    return done;
  }

  async load(ahead = false) {
    const { row } = this;
    const [cells, answer] = await Promise.all([
      this.state?.cells ?? report.loadCells(row),
      row.status === "failed" ? {} : ask("eye", { folder: row.folder, ahead }),
    ]);
    if (!answer.revision) return void (this.state ??= await report.loadEye(row));
    if (answer.revision === this.state?.revision) return;
    if (this.state) this.surprises++;
    if (this.state && row === report.row && !saving.failed.some((job) => job.row === row)) report.dom.say("This eye was changed elsewhere, and is now shown as it is.");
    await this.take(answer, cells, Boolean(this.state));
  }

  async take(answer, cells, show) {
    this.state = { ...answer, cells: Object.assign(Object.create(null), cells, answer.cells) };
    if (answer.undo || show) saving.edited.add(this.row);
    saving.trouble = answer.trouble;
    report.update([[this.row, answer.index]]);
    if (show) await report.show(this.row, this.state);
  }

  async save(job) {
    try {
      if (!this.state) await this.load();
      if (job.surprises !== this.surprises) throw Object.assign(new Error("the eye was not as this page showed it"), { status: STALE });
      if (STEPS.includes(job.kind) && job.failures !== this.failures) throw Object.assign(new Error("the edit before it was not saved"), { status: REFUSED });
      if (!this.state.revision) throw Object.assign(new Error("this image has no vessels or pictures to review"), { status: REFUSED });
      job.revision ??= this.state.revision;
      const answer = await ask("edit", { folder: this.row.folder, revision: job.revision, ...job.edit });
      await this.take(answer, this.state.cells, true);
      saving.failed = saving.failed.filter((old) => !replaces(job, old));
      // This tab's own edits do not outdate one that waits to be tried again.
      for (const old of saving.failed) if (old.revision === job.revision && old.row === job.row && !STEPS.includes(old.kind) && !STEPS.includes(job.kind)) old.revision = answer.revision;
      report.outdate();
      saving.saved = report.row === this.row ? this.row : saving.saved;
      return answer;
    } catch (error) {
      this.failures++;
      if (error.status === STALE) this.surprises++;
      saving.failed.push({ ...job, error });
      if (error.status === STALE) await this.load().catch(() => {});
      return null;
    } finally {
      saving.pending.splice(saving.pending.indexOf(job), 1);
      saving.onChange();
    }
  }
}

/** Whether an edit that was saved settles one that failed: by repeating it, replacing it, or being a better try at it. */
function replaces(job, old) {
  const same = JSON.stringify(job.edit) === JSON.stringify(old.edit);
  return job.row === old.row && job.kind === old.kind && (same || SINGLE.includes(job.kind) || [REFUSED, UNLIKELY].includes(old.error.status));
}

function eyeOf(row) {
  const eye = eyes.get(row) ?? new OpenEye(row);
  eyes.delete(row);
  eyes.set(row, eye);
  const idle = [...eyes.keys()].slice(0, -KEPT_EYES).filter((old) => old !== report.row && !saving.pending.some((job) => job.row === old));
  for (const old of idle) eyes.delete(old);
  return eye;
}

/** Promises a row's state. One that is known comes at once, and is then checked with the server. */
export async function loadEye(row) {
  const eye = eyeOf(row), loading = eye.inTurn(() => eye.load());
  if (!eye.state) await loading;
  return eye.state;
}

export function loadAhead(row) {
  const eye = eyeOf(row);
  if (!eye.state) eye.inTurn(() => eye.load(true)).catch(() => {});  // any fault shows when the eye is opened
}

/** Save an edit of a row. Promises the server's answer, or null if it failed. `revision` is for one that is tried again. */
export function send(row, edit, words, revision) {
  const eye = eyeOf(row), kind = edit.kind === "reject" ? "accept" : edit.kind;
  const job = { row, edit, kind, words, revision, surprises: eye.surprises, failures: eye.failures };
  saving.pending.push(job);
  saving.onChange();
  return eye.inTurn(() => eye.save(job));
}

/** Promises the end of every edit so far. */
export const settled = () => Promise.all([...eyes.values()].map((eye) => eye.turn));

/** Learn what other tabs have done, and whether results.csv has caught up. */
export async function catchUp() {
  await settled();
  for (const row of eyes.keys()) if (!report.rows.includes(row)) eyes.delete(row);
  const before = [...eyes.values()].map((eye) => eye.state);
  const { entries, trouble, grader } = await ask("edited");
  // An edit of this tab that was answered meanwhile is newer than these entries.
  if (saving.pending.length || [...eyes.values()].some((eye, at) => eye.state !== before[at])) return;
  const rows = report.rows.filter((row) => row !== report.row && Object.hasOwn(entries, row.folder));
  for (const row of rows) saving.edited.add(row);
  Object.assign(saving, { trouble, grader });
  report.update(rows.map((row) => [row, entries[row.folder]]));
  if (report.rows.includes(report.row)) await loadEye(report.row);
  saving.onChange();
}
