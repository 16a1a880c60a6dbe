// Class rates and position over time. They change every few seconds, so the browser draws them.

import { byId, clock, element, percent, spoken } from "./dom.js";

const CLASS_COLOURS = ["#1fa387", "#3584d6", "#e9a13b", "#c86bc0", "#d9584a", "#8fb339", "#7a6fe0"];
const FAILURE_COLOURS = { several: "#a9b4c2", no_excitation: "#7d8898" };
const FAILED = "#525c6b";
const LEFT = 42, TOP = 8, BOTTOM = 148;

let latest = null;

function colourOf(outcome, classes) {
  const index = classes.indexOf(outcome);
  if (index < 0) return FAILURE_COLOURS[outcome] ?? FAILED;
  return CLASS_COLOURS[index] ?? `hsl(${index * 137} 50% 55%)`;
}

export function swatch(outcome, classes) {
  const made = element("span", { className: "swatch" });
  made.style.background = colourOf(outcome, classes);
  return made;
}

export function drawTrend(trend, classes) {
  latest = [trend, classes];
  byId("trend").hidden = trend.periods.length === 0;
  byId("position-panel").hidden = !trend.periods.some((period) => period.located);
  if (byId("trend").hidden) return;
  drawRates(trend, classes);
  if (!byId("position-panel").hidden) drawPosition(trend.periods);
}

addEventListener("resize", () => latest && drawTrend(...latest));

function drawRates({ outcomes, periods }, classes) {
  const { svg, x, y, width } = chart(byId("rates"), periods, [0, 0.5, 1], (at) => `${100 * at}%`);
  const named = (outcome) => (classes.includes(outcome) ? outcome : spoken(outcome));
  periods.forEach((period, place) => {
    let top = 0;
    period.rates.forEach((rate, index) => {
      if (rate === 0) return;
      top += rate;
      const box = { x: x(place) - width / 2, y: y(top), width: width - 1, height: y(0) - y(rate) };
      const note = `${named(outcomes[index])}: ${Math.round(rate * period.shots)} of ${period.shots}`;
      const tip = shape("title", {}, `${note}, from ${clock(period.start)}`);
      svg.append(shape("rect", { ...box, fill: colourOf(outcomes[index], classes) }, tip));
    });
  });
  const sum = (of) => periods.reduce((total, period) => total + of(period) * period.shots, 0);
  const shots = sum(() => 1);
  const keys = outcomes.map((outcome, index) => {
    const share = percent(sum((period) => period.rates[index]) / shots);
    return element("span", {}, swatch(outcome, classes), `${named(outcome)} ${share}`);
  });
  byId("legend").replaceChildren(...keys, element("span", { className: "quiet" }, `of ${shots}`));
}

function drawPosition(periods) {
  const reach = Math.max(1, ...periods.map((one) => Math.abs(one.position) + one.position_spread));
  const step = 10 ** Math.floor(Math.log10(reach));
  const end = step * Math.ceil(reach / step);
  const { svg, x, y } = chart(byId("position"), periods, [-end, 0, end], String);
  periods.forEach(({ located, position, position_spread: spread, start }, place) => {
    if (!located) return;
    const bar = { x1: x(place), x2: x(place), y1: y(position - spread), y2: y(position + spread) };
    const tip = `${position.toFixed(1)} ± ${spread.toFixed(1)} px, from ${clock(start)}`;
    svg.append(
      shape("line", { ...bar, class: "spread" }),
      shape("circle", { cx: x(place), cy: y(position), r: 3, class: "mean" }, shape("title", {}, tip)),
    );
  });
}

/** Put empty axes into `place`. Periods hold equal numbers of shots, so they are equally wide. */
function chart(place, periods, ticks, tickText) {
  const right = Math.max(place.clientWidth, 200);
  const width = (right - LEFT) / periods.length;
  const x = (index) => LEFT + (index + 0.5) * width;
  const y = (value) => BOTTOM - ((BOTTOM - TOP) * (value - ticks[0])) / (ticks.at(-1) - ticks[0]);
  const svg = shape("svg", { role: "img", "aria-label": place.previousElementSibling.textContent });
  for (const tick of ticks) {
    svg.append(
      shape("line", { x1: LEFT, x2: right, y1: y(tick), y2: y(tick), class: "grid-line" }),
      shape("text", { x: LEFT - 6, y: y(tick) + 4, "text-anchor": "end" }, tickText(tick)),
    );
  }
  svg.append(
    shape("text", { x: LEFT, y: BOTTOM + 18 }, clock(periods[0].start)),
    shape("text", { x: right, y: BOTTOM + 18, "text-anchor": "end" }, clock(periods.at(-1).end)),
  );
  place.replaceChildren(svg);
  return { svg, x, y, width };
}

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}
