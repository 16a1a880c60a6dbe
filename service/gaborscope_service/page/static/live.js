// The Live tab: asks the log for news, and shows health, drift and the trend.

import { drawTrend } from "./charts.js";
import { byId, element, percent, reportTrouble, spoken } from "./dom.js";
import { getJson, withQuery } from "./service.js";
import { isHeld, onListChanged, refreshShots } from "./shots.js";

const ROUND_MS = 1000;
// The trend and the drift each read hundreds of shots, so they are asked for less often.
const ROUNDS_A_SUMMARY = 5;

let watching = null;

/** Follow a model's shots, or with none stop. `onNewVersion` is called when another answers. */
export async function watch(model, onNewVersion) {
  const mine = (watching = model && { model, onNewVersion, version: model.version, round: 0 });
  if (!mine) return;
  onListChanged(() => Promise.all([refreshShots(model.name), summarise(mine)]));
  while (watching === mine) {
    if (!document.hidden) await poll(mine);
    await new Promise((resolve) => setTimeout(resolve, ROUND_MS));
  }
}

/** The page stays open for months, so it outlasts a restart of the service. */
async function poll(state) {
  try {
    await refreshShots(state.model.name);
    // A notice that came or went would move the list as well.
    if (!isHeld() && state.round++ % ROUNDS_A_SUMMARY === 0) await summarise(state);
    if (state.failed) reportTrouble();
    state.failed = false;
  } catch (error) {
    state.failed = true;
    reportTrouble(error.message);
  }
}

async function summarise(state) {
  const { name, reference, classes } = state.model;
  const health = await getJson("health");
  const trend = await getJson(withQuery("trend", { model: name }));
  const drift = await getJson(withQuery("drift", { model: reference }));
  if (watching !== state) return;
  const notices = health.warnings.map((text) => element("p", { className: "notice alarm" }, text));
  byId("health").replaceChildren(...notices);
  drawTrend(trend, classes);
  byId("drift").replaceChildren(driftReport(drift));
  if (drift.version !== state.version) await state.onNewVersion();
  state.version = drift.version;
}

function driftReport(drift) {
  if (!drift.drifted) return element("p", { className: "quiet" }, drift.message);
  const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const figure = (value) => `${Number(value.toPrecision(3))}`;
  const moved = drift.features.filter((feature) => feature.drifted);
  const rows = moved.slice(0, 5).map(({ name, unit, median, low, high, outside }) =>
    row("td", [
      spoken(name),
      `${figure(median)} ${unit}`,
      `${figure(low)} to ${figure(high)} ${unit}`,
      percent(outside),
    ]),
  );
  const heading = row("th", ["feature", "median now", "in training", "outside"]);
  const table = element("table", { className: "numbers" }, element("thead", {}, heading), ...rows);
  return element(
    "div",
    { className: "notice alarm" },
    element("b", {}, `Drift in ${moved.length} of ${drift.features.length} features. `),
    drift.message,
    element("div", { className: "scrolls" }, table),
  );
}
