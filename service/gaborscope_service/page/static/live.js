// The Live tab. Beside the list, it shows health, refusals, drift and the trend.

import { drawCounts, drawPositions, drawRates } from "./charts.js";
import { alarm, bold, byId, counted, element, notice, quiet } from "./dom.js";
import { figure, percent, spoken } from "./dom.js";
import { followShots, isHeld } from "./list.js";
import { meaningOf, nameOf, swatch } from "./outcomes.js";
import { every, getJson, withQuery } from "./service.js";

// The trend and the drift each read hundreds of shots, so they are asked for less often.
const ROUND_MS = 5000;
const MOST_DRIFTED = 5;

// Here the summary lies above the list, as page.css says.
const oneColumn = matchMedia("(max-width: 899px)");
byId("trend").open = !oneColumn.matches;

/** Follow a model's shots until `signal` aborts. `onNewVersion` is called when another answers. */
export function followLog(model, signal, onNewVersion) {
  followShots(model, signal);
  every(ROUND_MS, signal, async () => {
    const [health, refused, trend, drift] = await Promise.all([
      getJson("health", signal),
      getJson("view/refused", signal),
      getJson(withQuery("trend", { model: model.name }), signal),
      getJson(withQuery("drift", { model: model.reference }), signal),
    ]);
    if (oneColumn.matches && isHeld()) return;
    showHealth(health, refused, model);
    showTrend(trend, model);
    byId("drift").replaceChildren(driftReport(drift));
    if (drift.version !== model.version && !isHeld()) await onNewVersion();
  });
}

function showHealth({ logging, warnings }, refused, model) {
  const notices = warnings.map((text) => alarm(text));
  if (!logging) {
    const hint = warnings.length ? "" : " It was started with GABORSCOPE_LOG=false.";
    notices.unshift(alarm(bold("The service logs no shots."), hint));
  }
  const counts = Object.entries(refused);
  if (counts.length) {
    const total = counts.reduce((sum, [, count]) => sum + count, 0);
    const kinds = counts.map(([status, count]) => `${count} ${spoken(status)}`).join(", ");
    const heading = bold(`${counted(total, "upload")} refused`);
    notices.push(notice(heading, ` since the service started: ${kinds}.`));
  }
  byId("health").replaceChildren(...notices);
  byId("drift").hidden = !logging;
  byId("no-shots").textContent = logging
    ? `No shots yet. Those that ${model.name} answers appear here as they arrive.`
    : "No shots will appear here while the log is off.";
}

function showTrend({ outcomes, periods }, model) {
  byId("trend").hidden = periods.length === 0;
  if (byId("trend").hidden) return;
  const sum = (of) => Math.round(periods.reduce((total, one) => total + of(one) * one.shots, 0));
  const shots = sum(() => 1);
  byId("trend-span").textContent = `the latest ${counted(shots, "shot")} of ${model.name}`;
  drawRates(byId("rates"), outcomes, periods, model);
  const row = (outcome, index) => {
    const count = sum((period) => period.rates[index]);
    const isExact = count === 0 || count === shots;
    const share = isExact ? `${(100 * count) / shots}%` : percent(count / shots);
    const name = element("span", {}, swatch(outcome, model), nameOf(outcome));
    return element("li", {}, name, bold(count), quiet(share), quiet(meaningOf(outcome, model)));
  };
  byId("legend").replaceChildren(...outcomes.map(row));
  // The mean place of many cores says nothing, and their number does.
  const [heading, unit, draw] = model.findsStripes
    ? ["Position ", "from the centre, mean ± s.d., px", drawPositions]
    : ["Cores in a shot ", "mean", drawCounts];
  const place = byId("position");
  place.parentElement.hidden = !periods.some((period) => period.located);
  place.previousElementSibling.replaceChildren(heading, quiet(unit));
  draw(place, periods);
}

function driftReport({ drifted, message, features }) {
  if (!drifted) return element("p", { className: "quiet" }, message);
  const moved = features.filter((feature) => feature.drifted).slice(0, MOST_DRIFTED);
  const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const rows = moved.map(({ name, unit, median, low, high }) =>
    row("td", [spoken(name), `${figure(median)} ${unit}`, `${figure(low)} to ${figure(high)}`]),
  );
  const heading = element("thead", {}, row("th", ["", "now", "usual"]));
  const table = element("table", { className: "numbers", hidden: !moved.length }, heading, ...rows);
  return alarm(bold("Drift. "), message, table);
}
