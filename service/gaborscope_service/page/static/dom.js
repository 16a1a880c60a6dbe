// Building elements. Strings always become text, so a name that holds markup stays a name.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const percent = (share) => (share > 0.99 ? ">99%" : `${Math.round(100 * share)}%`);

export const spoken = (name) => name.replaceAll("_", " ");

/** Give the time of day, with the date unless it is today's. */
export function clock(iso) {
  const time = new Date(iso);
  const ofDay = time.toLocaleTimeString([], { hourCycle: "h23" });
  if (time.toDateString() === new Date().toDateString()) return ofDay;
  return `${time.toLocaleDateString([], { month: "short", day: "numeric" })} ${ofDay}`;
}

/** Show what went wrong at the top of the page, or with no message clear it. */
export function reportTrouble(message = "") {
  Object.assign(byId("trouble"), { textContent: message, hidden: !message });
}
