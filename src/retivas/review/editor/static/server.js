// Asking the editor's server, which keeps every edit and does all measuring.

/** The HTTP statuses of a server that has stopped, and of one that was started again with a new address. */
const SILENT = 0, MOVED = 403;
const GONE = {
  [SILENT]: "the editor's server does not answer. Earlier edits are kept: if it has stopped, start it again",
  [MOVED]: "the editor's server was started again, and has a new address",
};

export const isGone = (error) => error.status in GONE;

/** Promises the answer. A refusal's error has the HTTP `status`, which is 0 if there was no answer. */
export async function ask(action, body = {}) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`../api/${action}`, request).catch(() => null), answer = await response?.json().catch(() => null);
  if (response?.ok && answer) return answer;
  const status = answer ? response.status : SILENT;
  throw Object.assign(new Error(GONE[status] ?? answer.error), { status });
}
