// Calling the service, and all that happens when a request fails.
// The token travels in a header, never in a URL.

import { byId } from "./dom.js";

// A worker's first picture takes a few seconds, and nothing else comes near that.
const SLOW_MS = 6000;
// Twice the time that the service allows an upload.
const LOST_MS = 60_000;
const RETRY_MS = 2000;
const READING_MS = 10_000;
// Shots of hundreds of cores are slow to list, so a poll rests this many times as long as it took.
const REST = 8;

/** For each request that is held up, why. */
const delays = new Map();
let asking = null;
let clearing = null;

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * Return the response, or throw the service's refusal. While the service is down, hung or busy,
 * say so and try again, until `signal` aborts. What must not happen twice is sent `once`.
 */
export async function call(path, { once, ...options } = {}) {
  const request = Symbol(path);
  const onSlow = () => noteDelay(request, "The service is not answering. Still waiting…");
  try {
    for (;;) {
      const { token } = sessionStorage;
      const response = await attempt(path, options, token, onSlow).catch(() => null);
      options.signal?.throwIfAborted();
      if (response?.ok) return response;
      if (response?.status === 401) {
        if (token === sessionStorage.token) await askForToken();
        continue;
      }
      const why = await reasonOf(response);
      if (once || response?.status < 500) throw Error(why);
      noteDelay(request, `${why} Trying again…`);
      await pause(RETRY_MS);
    }
  } finally {
    noteDelay(request, "");
  }
}

async function attempt(path, options, token, onSlow) {
  // A header holds bytes, and the service compares the token's UTF-8.
  const bytes = String.fromCharCode(...new TextEncoder().encode(token));
  const headers = { ...options.headers, ...(token && { Authorization: `Bearer ${bytes}` }) };
  const lost = new AbortController();
  const signal = AbortSignal.any([lost.signal, options.signal ?? lost.signal]);
  const timers = [setTimeout(onSlow, SLOW_MS), setTimeout(() => lost.abort(), LOST_MS)];
  const response = await fetch(path, { ...options, headers, signal }).finally(() =>
    timers.forEach(clearTimeout),
  );
  await response.clone().arrayBuffer(); // so that a body that is cut off fails here
  return response;
}

async function reasonOf(response) {
  if (!response) return "The service does not answer. Check that it is running.";
  const refusal = await response.json().catch(() => ({}));
  return refusal.message ?? `The service answered with the code ${response.status}.`;
}

function noteDelay(request, why) {
  if (why) delays.set(request, why);
  else delays.delete(request);
  notify("outage", [...delays.values()][0] ?? "");
}

/** Set one of the lines that float at the foot of the screen, even over an open dialog. */
export function notify(line, text) {
  if (byId(line).textContent !== text) byId(line).textContent = text;
  if (!text) return;
  byId("notices").togglePopover(false);
  byId("notices").togglePopover(true);
}

/** Show a refusal that has no place of its own on the page, for long enough to read it. */
function report(error) {
  if (error.name === "AbortError") return;
  notify("refusal", error.message);
  clearTimeout(clearing);
  clearing = setTimeout(() => notify("refusal", ""), READING_MS);
}

addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  report(event.reason);
});

/** Repeat `work` while the page can be seen, until `signal` aborts. */
export async function every(ms, signal, work) {
  while (!signal.aborted) {
    const start = Date.now();
    if (!document.hidden) await work().catch(report);
    await pause(ms + REST * Math.min(Date.now() - start, ms / 2));
  }
}

/** Ask for the token. Requests that are refused together share one question. */
export function askForToken() {
  asking ??= new Promise((resolve) => {
    const dialog = byId("sign-in");
    byId("wrong-token").hidden = !sessionStorage.token;
    dialog.onclose = () => {
      if (!byId("token").value) return dialog.showModal();
      sessionStorage.token = byId("token").value.trim();
      byId("token").value = "";
      asking = null;
      resolve();
    };
    dialog.showModal();
  });
  return asking;
}

export const getJson = async (path, signal) => (await call(path, { signal })).json();

/** Add a query to a path, leaving out what is empty. */
export function withQuery(path, query) {
  const given = Object.entries(query).filter(([, value]) => value !== "");
  return `${path}?${new URLSearchParams(given)}`;
}

export async function loadImage(image, path, signal) {
  image.src = URL.createObjectURL(await (await call(path, { signal })).blob());
  image.onload = () => URL.revokeObjectURL(image.src);
}
