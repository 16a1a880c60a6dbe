// Showing what the service has drawn. It escapes that HTML, from the same templates as its reports.

import { alarm, byId } from "./dom.js";
import { call, loadImage } from "./service.js";

/** For each place, what aborts the requests of the fragment that it shows or waits for. */
const controllers = new WeakMap();

/** Drop whatever `place` waits for, and return the signal for what comes next. */
function claim(place) {
  controllers.get(place)?.abort();
  controllers.set(place, new AbortController());
  return controllers.get(place).signal;
}

/** Put `content` in place of a fragment. */
export function showInstead(place, ...content) {
  claim(place);
  place.ariaBusy = "false";
  place.replaceChildren(...content);
}

/** Fill `place` with a fragment or its refusal. Tell whether the fragment is what it now shows. */
export async function showFragment(place, path, options) {
  const signal = claim(place);
  place.ariaBusy = "true";
  try {
    const html = await (await call(path, { ...options, signal })).text();
    signal.throwIfAborted();
    place.innerHTML = html;
  } catch (error) {
    if (!signal.aborted) showInstead(place, alarm(inPageWords(error.message)));
    return false;
  }
  place.ariaBusy = "false";
  for (const text of place.querySelectorAll(".message, .notice")) {
    text.textContent = inPageWords(text.textContent);
  }
  loadPlotsInView(place, signal);
  return true;
}

/** The service's messages name an option as a query does. Here it is a field with a label. */
function inPageWords(message) {
  return message.replaceAll(/`(?:query\.)?(\w+)[.\d]*`/g, (_, name) => {
    const label = byId("options").elements.namedItem(name)?.labels[0];
    return label ? `“${label.firstChild.textContent.trim()}” under Options` : `“${name}”`;
  });
}

function loadPlotsInView(place, signal) {
  const load = (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      observer.unobserve(target);
      loadImage(target, target.dataset.plot, signal);
    }
  };
  const observer = new IntersectionObserver(load, { rootMargin: "600px" });
  place.querySelectorAll("[data-plot]").forEach((plot) => observer.observe(plot));
  signal.addEventListener("abort", () => observer.disconnect());
}

/** Show an explanation. `onChoice` is told which of several excitations is clicked. */
export async function showExplanation(place, path, options, onChoice) {
  place.onclick = (event) => {
    const clicked = event.target.dataset.excitation ?? nearestSpot(event);
    if (clicked !== undefined) onChoice(clicked);
  };
  const hadFocus = place.contains(document.activeElement);
  const isShown = await showFragment(place, path, options);
  const chosen = place.querySelector(".choices [aria-pressed=true]");
  if (chosen) chosen.parentElement.scrollTop = chosen.offsetTop - chosen.offsetHeight;
  if (hadFocus) chosen?.focus({ preventScroll: true });
  return isShown;
}

/** A plot's spots are in inches, and its nominal width in hundredths of one. */
function nearestSpot({ target, offsetX, offsetY }) {
  if (!target.dataset.spots) return undefined;
  const inches = target.getAttribute("width") / 100 / target.clientWidth;
  const spots = JSON.parse(target.dataset.spots);
  const distances = spots.map(([x, y]) => Math.hypot(x - inches * offsetX, y - inches * offsetY));
  return distances.indexOf(Math.min(...distances));
}
