// Asking the editor's server, which keeps every edit and does all measuring.

/** Promises the answer. A refusal's error has the HTTP `status`, which is 0 if there was no answer. */
export async function ask(action, body = {}) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`../api/${action}`, request).catch(() => null), answer = await response?.json().catch(() => null);
  if (response?.ok && answer) return answer;
  const silence = "the editor's server does not answer. Earlier edits are kept: if it has stopped, run retivas review again and open its new address";
  throw Object.assign(new Error(answer?.error ?? silence), { status: answer ? response.status : 0 });
}
