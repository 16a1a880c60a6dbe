// How a shot can turn out: each class and status has one colour, one name and one meaning.

import { element, spoken } from "./dom.js";
import { getJson } from "./service.js";

export const NOTHING = "no_excitation";

// A model's classes take these in its order, unless they are named below.
const CLASS_COLOURS = ["#1fa387", "#3584d6", "#e9a13b", "#c86bc0"];
const [GREEN, BLUE, AMBER, ORCHID] = CLASS_COLOURS;
const COLOURS = new Map(
  Object.entries({
    canted: GREEN,
    longitudinal: BLUE,
    soliton: BLUE,
    partial: AMBER,
    vortex: ORCHID,
    core: ORCHID,
    several: "#6a5acd",
    no_excitation: "#a9b4c2",
    no_atoms: "#5b6675",
    no_light: "#8a6538",
    swapped_frames: "#e0503f",
    saturated: "#efdc4b",
    clipped: "#8fb339",
    missing_pixels: "#62d3e3",
    unfamiliar: "#f7a8bf",
    unreadable: "#962132",
  }),
);
// In degrees of hue. Steps of the golden angle never come back to the same colour.
const HUE_STEP = 137.5;

/** Each status, with its meaning. */
export let statuses = new Map();
/** Every version of every model that can be loaded. */
export let models = [];

export async function learnStatuses() {
  statuses = new Map(Object.entries(await getJson("page/statuses")));
}

export async function learnModels() {
  models = await getJson("view/models");
}

/** A class is the user's text, so only a status loses its underscores. */
export const nameOf = (outcome) => (statuses.has(outcome) ? spoken(outcome) : outcome);

export const meaningOf = (outcome, { meanings }) =>
  statuses.get(outcome) ?? (Object.hasOwn(meanings, outcome) ? meanings[outcome] : "");

export function colourOf(outcome, model) {
  if (COLOURS.has(outcome)) return COLOURS.get(outcome);
  const place = model.classes.indexOf(outcome);
  if (CLASS_COLOURS[place] && !model.classes.some((name) => COLOURS.has(name))) {
    return CLASS_COLOURS[place];
  }
  const steps =
    place < 0 ? [...outcome].reduce((sum, letter) => sum + letter.codePointAt(0), 0) : place;
  return `hsl(${steps * HUE_STEP} 55% 45%)`;
}

export function swatch(outcome, model) {
  const made = element("span", { className: "swatch" });
  made.style.background = colourOf(outcome, model);
  return made;
}
