// Building elements. Strings always become text, so a name that holds markup stays a name.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Return a maker of elements that need nothing but their children. */
const maker = (tag, properties) => element.bind(null, tag, properties);

export const bold = maker("b");
export const quiet = maker("span", { className: "quiet" });
export const notice = maker("div", { className: "notice" });
export const alarm = maker("div", { className: "notice alarm" });

/** A name that is cut at its start if need be, because its end tells it from its neighbours. */
export const tail = (name) =>
  element("span", { className: "tail", title: name }, element("bdi", {}, name));

/** Offer `[value, text]` pairs and keep the choice. An open menu stays open if none changed. */
export function offer(menu, choices) {
  const offered = [...menu.options].map(({ value, textContent }) => [value, textContent]);
  if (JSON.stringify(offered) === JSON.stringify(choices)) return;
  const chosen = menu.value;
  const option = ([value, text]) => new Option(text, value, false, value === chosen);
  menu.replaceChildren(...choices.map(option));
}

/** Return the choices of a menu that shows its values as they are. */
export const plainChoices = (values) => values.map((value) => [value, value]);

/** Rounding to 0% or 100% would claim a certainty that is not there. */
export function percent(share) {
  if (share > 0.99) return ">99%";
  return share < 0.01 ? "<1%" : `${Math.round(100 * share)}%`;
}

export const figure = (value, digits = 3) => `${Number(value.toPrecision(digits))}`;

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export const spoken = (name) => name.replaceAll("_", " ");

/** Give the time of day, with the date unless it is today's. */
export function clock(iso) {
  const time = new Date(iso);
  const ofDay = time.toLocaleTimeString([], { hourCycle: "h23" });
  if (time.toDateString() === new Date().toDateString()) return ofDay;
  return `${time.toLocaleDateString([], { month: "short", day: "numeric" })} ${ofDay}`;
}
