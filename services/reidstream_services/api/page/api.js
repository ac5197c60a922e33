// Calls to the api, and the site's status, which every view shares.

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export function address(path, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value != null && value !== "");
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

export async function request(path, options = {}) {
  const response = await fetch(path, options).catch((error) => {
    throw options.signal?.aborted ? error : new Refusal("The server does not answer.", 0);
  });
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  throw new Refusal(problem.error ?? `The server answered ${response.status}.`, response.status);
}

export const get = async (path, signal) => (await request(path, { signal })).json();

export async function send(method, path, body) {
  const headers = { "content-type": "application/json" };
  return (await request(path, { method, headers, body: JSON.stringify(body) })).json();
}

/** Repeats `action` until `signal` aborts, resting while the tab is hidden. Returns a "do it now". */
export function poll(signal, intervalMs, action, onError = () => {}) {
  let wake = () => {};
  let again = true;
  (async () => {
    while (!signal.aborted) {
      let restMs = intervalMs;
      try {
        const due = again || !document.hidden;
        again = false;
        if (due) await action();
      } catch (error) {
        if (signal.aborted) return;
        if (!(error instanceof Refusal)) reportError(error);
        onError(error);
        restMs = Math.max(restMs, 1000);
      }
      if (!again) await new Promise((resolve) => setTimeout((wake = resolve), restMs));
    }
  })();
  return () => {
    again = true;
    wake();
  };
}

const listeners = new Set();
let latest = null;

export function publishStatus(status) {
  latest = status;
  for (const listener of listeners) listener(status);
}

export function onStatus(signal, listener) {
  listeners.add(listener);
  signal.addEventListener("abort", () => listeners.delete(listener));
  if (latest) listener(latest);
}
