// The list of logged shots, and correcting their labels by click or key.

import { swatch } from "./charts.js";
import { byId, clock, element, percent, spoken } from "./dom.js";
import { showExplanation } from "./fragments.js";
import { call, getJson, loadImage, withQuery } from "./service.js";

const PAGE = 24;
const MOST_SHOTS = 960;
// A list that moved under the pointer would get the wrong shot labelled.
const HOLD_MS = 4000;
const NOTHING = "no_excitation";

const list = byId("shots");
const dialog = byId("logged");
/** Each card on show, by its shot's id. A card's `shot` is the log's entry. */
let cards = new Map();
let limit = PAGE;
let heldUntil = 0;
let openCard = null;
/** For each version, the labels that its shots may be given though it cannot answer them. */
const unlearned = new Map();

const versionOf = (shot) => `${shot.model}:${shot.version}`;
const labelsOf = (shot) => [...Object.keys(shot.probabilities), ...unlearned.get(versionOf(shot))];

/** What a person said of the shot, or of each of its excitations in their order. */
function verdictOf({ correction, excitation_corrections: labels }) {
  if (correction === NOTHING) return spoken(NOTHING);
  if (correction || !labels.some(Boolean)) return correction;
  return labels.map((label) => (label === NOTHING ? "not real" : label || "?")).join(", ");
}

async function learnLabels(shots) {
  const versions = shots.map(versionOf).filter((version) => !unlearned.has(version));
  if (!versions.length) return;
  const models = await getJson("models");
  for (const version of versions) {
    const model = models.find((listed) => `${listed.name}:${listed.version}` === version);
    unlearned.set(version, model?.unlearned ?? []);
  }
}

const hold = () => (heldUntil = Date.now() + HOLD_MS);
export const isHeld = () => dialog.open || Date.now() < heldUntil;
const pathOfList = (model) =>
  withQuery("shots", { model, limit, order: document.querySelector("[name=order]:checked").value });

export function onListChanged(refresh) {
  const restart = (count) => {
    [limit, heldUntil] = [count, 0];
    refresh();
  };
  byId("more").onclick = () => restart(limit + PAGE);
  for (const order of document.getElementsByName("order")) order.onchange = () => restart(PAGE);
}

export async function refreshShots(model) {
  byId("holding").classList.toggle("held", isHeld());
  if (isHeld()) return;
  const path = pathOfList(model);
  const { shots, next } = await getJson(path);
  await learnLabels(shots);
  if (isHeld() || path !== pathOfList(model)) return;
  const before = [...cards.keys()].join();
  const cardOf = (shot) => updated(cards.get(shot.id) ?? newCard(shot), shot);
  cards = new Map(shots.map((shot) => [shot.id, cardOf(shot)]));
  if ([...cards.keys()].join() !== before) rearrange();
  byId("no-shots").hidden = shots.length > 0;
  byId("more").hidden = !next || limit >= MOST_SHOTS;
}

/** The focus stays with its shot. If that has been labelled and leaves, the next one gets it. */
function rearrange() {
  const focused = document.activeElement;
  const card = focused.closest(".shot");
  const place = [...list.children].indexOf(card);
  list.replaceChildren(...cards.values());
  const hasLeft = card && verdictOf(card.shot) && !card.isConnected;
  (hasLeft ? list.children[place]?.firstChild : focused)?.focus({ preventScroll: true });
}

function newCard(shot) {
  const thumbnail = shot.has_image
    ? element("img", { className: "thumbnail", alt: "" })
    : element("span", { className: "thumbnail" }, "no image");
  // The log may drop a shot at any time. Its card then goes at the next refresh.
  if (shot.has_image) loadImage(thumbnail, `view/shots/${shot.id}/thumbnail`).catch(() => {});
  const made = element("li", { className: "shot" });
  const opener = element(
    "button",
    { className: "open", title: shot.message, onclick: () => open(made) },
    thumbnail,
    element("span", { className: "line outcome" }),
    element("span", { className: "line quiet" }, `${clock(shot.time)}  ${shot.shot}`),
  );
  const labels = labelButtons(made, shot);
  // Each has a key, so Tab can go straight from shot to shot.
  labels.slice(0, 9).forEach((button) => (button.tabIndex = -1));
  made.append(opener, element("div", { className: "labels" }, ...labels));
  return made;
}

function labelButtons(card, shot) {
  const onclick = ({ currentTarget: { value } }) =>
    correct(card, value === card.shot.correction ? "" : value);
  return (shot.has_image ? labelsOf(shot) : []).map((label, index) => {
    const key = index < 9 ? [element("kbd", {}, index + 1), " "] : [];
    return element("button", { type: "button", value: label, onclick }, ...key, label);
  });
}

function updated(card, shot) {
  const verdict = verdictOf(shot);
  if (card.shot && verdictOf(card.shot) === verdict) return card;
  card.shot = shot;
  const { label, correction, status, probabilities } = shot;
  const name = verdict || label || spoken(status);
  const answered = label ? percent(probabilities[label]) : "";
  const history = correction === (label || status) ? "✓" : `was ${label || spoken(status)}`;
  card.querySelector(".outcome").replaceChildren(
    swatch(correction || label || status, Object.keys(probabilities)),
    element("b", {}, name),
    element("span", { className: "quiet" }, ` ${verdict ? history : answered}`),
  );
  markCorrection(card, shot);
  if (card === openCard) markCorrection(byId("logged-labels"), shot);
  return card;
}

function markCorrection(place, shot) {
  for (const button of place.querySelectorAll("button[value]")) {
    button.ariaPressed = `${button.value === shot.correction}`;
  }
}

async function correct(card, label) {
  hold();
  const response = await call(`shots/${card.shot.id}/label`, {
    method: "PUT",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ label }),
  });
  updated(card, await response.json());
}

function open(card) {
  openCard = card;
  const { shot } = card;
  byId("logged-labels").replaceChildren(...labelButtons(card, shot));
  markCorrection(byId("logged-labels"), shot);
  byId("logged-answer").replaceChildren();
  dialog.showModal();
  dialog.querySelector("form > button").focus();
  const pathFor = (excitation) => withQuery(`view/shots/${shot.id}`, { excitation });
  showExplanation(byId("logged-answer"), pathFor);
}

function onKey(event) {
  const card = dialog.open ? openCard : event.target.closest(".shot");
  if (!card || event.ctrlKey || event.metaKey || event.altKey) return;
  hold();
  const label = ["", ...labelsOf(card.shot)][event.key];
  if (/^\d$/.test(event.key) && label !== undefined && card.shot.has_image) correct(card, label);
  else if (!dialog.open) move(card, event);
}

function move(card, event) {
  const all = [...list.children];
  const across = all.filter((other) => other.offsetTop === all[0].offsetTop).length;
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -across, ArrowDown: across }[event.key];
  if (!step) return;
  event.preventDefault();
  all[all.indexOf(card) + step]?.querySelector(".open").focus();
}

for (const type of ["pointermove", "pointerdown"]) list.addEventListener(type, hold);
for (const place of [list, dialog]) place.addEventListener("keydown", onKey);
