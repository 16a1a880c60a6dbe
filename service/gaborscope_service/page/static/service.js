// Calling the service. The token travels in a header, never in a URL.

import { byId } from "./dom.js";

let asking = null;

/** Ask for the token. Requests that are refused together share one question. */
export function askForToken() {
  asking ??= new Promise((resolve) => {
    const dialog = byId("sign-in");
    byId("refused").hidden = !sessionStorage.token;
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

/** Return the response, or throw an Error whose message a person can act on. */
export async function call(path, options = {}) {
  const { token } = sessionStorage;
  const headers = { ...options.headers, ...(token && { Authorization: `Bearer ${token}` }) };
  const response = await fetch(path, { ...options, headers }).catch(() => {
    throw new Error("The service does not answer. Check that it is running.");
  });
  if (response.status === 401) {
    if (token === sessionStorage.token) await askForToken();
    return call(path, options);
  }
  if (response.ok) return response;
  const refusal = await response.json().catch(() => ({}));
  throw new Error(refusal.message ?? `The service answered with the code ${response.status}.`);
}

export const getJson = async (path) => (await call(path)).json();

/** Add a query to a path, leaving out what is empty. */
export function withQuery(path, query) {
  return `${path}?${new URLSearchParams(Object.entries(query).filter(([, value]) => value !== ""))}`;
}

export async function loadImage(image, path) {
  image.src = URL.createObjectURL(await (await call(path)).blob());
  image.onload = () => URL.revokeObjectURL(image.src);
}
