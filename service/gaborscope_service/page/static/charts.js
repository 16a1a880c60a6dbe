// The charts that change every few seconds, which the browser therefore draws.

import { clock, figure } from "./dom.js";
import { colourOf, nameOf } from "./outcomes.js";

// In pixels: the room around the axes, the charts' heights, and the width of one that is hidden.
const [LEFT, RIGHT, TOP, BOTTOM] = [42, 8, 8, 22];
const [TREND_HEIGHT, SCAN_HEIGHT, UNSEEN_WIDTH] = [130, 250, 340];
// In pixels: the room that a tick's text needs.
const TICK_WIDTH = 70;
// In steps of an axis: a value this far past a tick does not need another.
const ROUNDING = 1e-6;

export function drawRates(place, outcomes, periods, model) {
  const { svg, x, y } = overTime(place, periods, [0, 50, 100], "%");
  periods.forEach((period, at) => {
    let top = 0;
    period.rates.forEach((rate, index) => {
      if (rate === 0) return;
      top += 100 * rate;
      const size = { width: x(at + 1) - x(at) - 1, height: y(0) - y(100 * rate) };
      const box = { x: x(at), y: y(top), ...size };
      const count = `${Math.round(rate * period.shots)} of ${period.shots}`;
      const note = `${nameOf(outcomes[index])}: ${count}, from ${clock(period.start)}`;
      const tip = shape("title", {}, note);
      svg.append(shape("rect", { ...box, fill: colourOf(outcomes[index], model) }, tip));
    });
  });
}

export function drawPositions(place, periods) {
  const reach = Math.max(1, ...periods.map((one) => Math.abs(one.position) + one.position_spread));
  const end = ticksOver(0, reach, 4).at(-1);
  const axes = overTime(place, periods, [-end, 0, end]);
  periods.forEach(({ located, position, position_spread: spread, start }, at) => {
    const tip = `${position.toFixed(1)} ± ${spread.toFixed(1)} px, from ${clock(start)}`;
    if (located) point(axes, at + 0.5, position, spread, tip);
  });
}

export function drawCounts(place, periods) {
  const counts = periods.map(({ located, shots }) => located / shots);
  const axes = overTime(place, periods, ticksOver(0, Math.max(1, ...counts), 3));
  counts.forEach((count, at) => {
    point(axes, at + 0.5, count, 0, `${figure(count)}, from ${clock(periods[at].start)}`);
  });
}

/** Draw a chart of a run. With `names`, the variable is text and each x is a place among them. */
export function drawScan(place, { dots, curve, is_share: isShare }, names) {
  const ends = dots.flatMap(({ x, y, error }) => [-error, error].map((off) => [x, y + off]));
  const [xSpan, ySpan] = [0, 1].map((axis) => spanOf([...ends, ...curve].map((at) => at[axis])));
  const yTicks = ticksOver(...(isShare ? [0, 1] : ySpan), 6);
  const room = place.clientWidth / TICK_WIDTH;
  const margin = names.length ? 0.5 : (xSpan[1] - xSpan[0] || Math.abs(xSpan[0]) || 1) / 50;
  const [left, right] = [xSpan[0] - margin, xSpan[1] + margin];
  const xTicks = names.length
    ? [...names.entries()].filter(([at]) => at % Math.ceil(names.length / room) === 0)
    : ticksOver(left, right, room).map((tick) => [tick, tick]);
  const axes = emptyAxes(place, SCAN_HEIGHT, [left, right], yTicks);
  for (const [at, text] of xTicks) if (left <= at && at <= right) below(axes, at, text, "middle");
  const points = curve.map(([x, y]) => `${axes.x(x)},${axes.y(y)}`).join(" ");
  axes.svg.append(shape("polyline", { points, class: "fit" }));
  for (const { x, y, error, tip } of dots) point(axes, x, y, error, tip);
}

const spanOf = (values) => [Math.min(...values), Math.max(...values)];

function below({ svg, x, height }, at, text, anchor) {
  svg.append(shape("text", { x: x(at), y: height - 4, "text-anchor": anchor }, text));
}

function point({ svg, x, y }, at, value, error, tip) {
  const [y1, y2] = [y(value - error), y(value + error)];
  svg.append(
    shape("line", { x1: x(at), x2: x(at), y1, y2, class: "spread" }),
    shape("circle", { cx: x(at), cy: y(value), r: 3, class: "mean" }, shape("title", {}, tip)),
  );
}

/** Return up to about `most` steps of 1, 2 or 5 times a power of ten that cover the range. */
function ticksOver(low, high, most) {
  const least = (high - low || Math.abs(high) || 1) / most;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= least);
  const first = Math.floor(low / step + ROUNDING);
  const length = Math.max(Math.ceil(high / step - ROUNDING) - first, 1) + 1;
  return Array.from({ length }, (_, index) => Number(figure((first + index) * step, 12)));
}

/** Periods hold equal numbers of shots, so they are equally wide. */
function overTime(place, periods, yTicks, unit) {
  const axes = emptyAxes(place, TREND_HEIGHT, [0, periods.length], yTicks, unit);
  below(axes, 0, clock(periods[0].start), "start");
  below(axes, periods.length, clock(periods.at(-1).end), "end");
  return axes;
}

/** Fill `place`, which follows its heading. */
function emptyAxes(place, height, xSpan, yTicks, unit = "") {
  const width = place.clientWidth || UNSEEN_WIDTH;
  const scale = (low, high, from, to) => (value) =>
    from + ((to - from) * (value - low)) / (high - low);
  const x = scale(...xSpan, LEFT, width - RIGHT);
  const upwards = scale(yTicks[0], yTicks.at(-1), height - BOTTOM, TOP);
  const y = (value) => Math.min(Math.max(upwards(value), TOP), height - BOTTOM);
  const label = place.previousElementSibling.textContent;
  const svg = shape("svg", { role: "img", "aria-label": label, viewBox: `0 0 ${width} ${height}` });
  for (const tick of yTicks) {
    svg.append(
      shape("line", { x1: LEFT, x2: width - RIGHT, y1: y(tick), y2: y(tick), class: "grid-line" }),
      shape("text", { x: LEFT - 6, y: y(tick) + 4, "text-anchor": "end" }, tick + unit),
    );
  }
  place.replaceChildren(svg);
  return { svg, x, y, height };
}

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}
