// Showing what the service has drawn. It escapes that HTML, from the same templates as its reports.

import { element, reportTrouble } from "./dom.js";
import { call, loadImage } from "./service.js";

const latestRequest = new WeakMap();

const plotsInView = new IntersectionObserver(loadPlots, { rootMargin: "600px" });

function loadPlots(entries) {
  for (const { isIntersecting, target } of entries) {
    if (!isIntersecting) continue;
    plotsInView.unobserve(target);
    loadImage(target, target.dataset.plot).catch((error) => reportTrouble(error.message));
  }
}

/** Fill `place` with a fragment, unless another has been asked for meanwhile. */
export async function showFragment(place, path, options) {
  const request = call(path, options).then((response) => response.text());
  latestRequest.set(place, request);
  place.ariaBusy = "true";
  const [{ value: html, reason: error }] = await Promise.allSettled([request]);
  if (latestRequest.get(place) !== request) return;
  place.ariaBusy = "false";
  place.querySelectorAll("[data-plot]").forEach((plot) => plotsInView.unobserve(plot));
  if (error) place.replaceChildren(element("p", { className: "notice alarm" }, error.message));
  else place.innerHTML = html;
  place.querySelectorAll("[data-plot]").forEach((plot) => plotsInView.observe(plot));
}

/** Show an explanation. Where a cloud has several excitations, its buttons choose among them. */
export function showExplanation(place, pathFor, options) {
  place.onclick = async ({ target }) => {
    const { excitation } = target.dataset;
    if (!excitation) return;
    await showFragment(place, pathFor(excitation), options);
    place.querySelector(`[data-excitation="${excitation}"]`)?.focus();
  };
  return showFragment(place, pathFor(0), options);
}
