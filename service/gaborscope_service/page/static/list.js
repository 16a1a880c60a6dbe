// The list of logged shots: its filters, its pages, its keys and its export.

import { Card } from "./card.js";
import { byId, element, offer, plainChoices } from "./dom.js";
import { undo } from "./labels.js";
import { nameOf, NOTHING, statuses } from "./outcomes.js";
import { call, every, getJson, withQuery } from "./service.js";

const PAGE = 24;
const MOST_RUNS = 1000;
const ROUND_MS = 1000;
const RUNS_ROUND_MS = 5000;
const VIEWS = { newest: {}, doubtful: { order: "least_certain" }, corrected: { corrected: true } };

const list = byId("shots");
const dialog = byId("logged");
const filters = byId("filters");
const { view, search, run, status, corrected_label: classMenu, until } = filters.elements;

let model, signal;
/** Each card on show, by its shot's id. */
let cards = new Map();
/** The request whose reply is on show. */
let shownPath = "";
/** The cursors that lead to the page on show, and the one that leads on. */
let [cursors, next] = [[], ""];

/** A list that moved under the pointer or the keys would get the wrong shot labelled. */
export const isHeld = () => dialog.open || list.matches(":hover, :has(:focus-visible)");

export function followShots(chosen, leaving) {
  if (chosen.reference !== model?.reference) {
    cursors = [];
    show([]);
  }
  [model, signal, shownPath] = [chosen, leaving, ""];
  offer(status, [["", "Any status"], ...[...statuses.keys()].map((name) => [name, nameOf(name)])]);
  every(ROUND_MS, signal, refresh);
  every(RUNS_ROUND_MS, signal, async () => {
    const runs = await listRuns(signal);
    // A long name can push the filters onto another line, and the list with them.
    if (!isHeld()) offerRuns(runs.map((one) => one.run));
  });
}

export const listRuns = async (leaving) => (await getJson(`runs?limit=${MOST_RUNS}`, leaving)).runs;

/** A run that is chosen stays on offer, even if the log has dropped it. */
function offerRuns(names) {
  const offered = [...new Set([...names, run.value])].filter(Boolean);
  offer(run, [["", "Any run"], ...plainChoices(offered)]);
}

export function showShotsOf(name) {
  filters.reset();
  offerRuns([name]);
  [run.value, status.disabled, cursors, location.hash] = [name, false, [], "live"];
}

/** An id or a run is sought among the shots of every model. */
function wanted() {
  const { view: chosen, ...fields } = Object.fromEntries(new FormData(filters));
  fields.search = search.value.trim();
  fields.until = until.value && new Date(until.value).toISOString();
  return { ...fields, ...VIEWS[chosen], model: fields.search || fields.run ? "" : model.name };
}

const pathOfPage = () =>
  withQuery("shots", { ...wanted(), limit: PAGE, before: cursors.at(-1) ?? "" });

async function refresh() {
  const path = pathOfPage();
  const [page, others] = await Promise.all([
    getJson(path, signal),
    getJson(withQuery("view/labels", { model: model.reference }), signal),
  ]);
  if (path !== pathOfPage()) return;
  const waits = isHeld() && path === shownPath;
  const fresh = waits ? page.shots.filter((shot) => !cards.has(shot.id)).length : 0;
  const count = fresh === PAGE ? `${PAGE}+` : fresh;
  Object.assign(byId("fresh"), { hidden: !fresh, textContent: `Show ${count} new` });
  if (waits) return;
  [shownPath, next] = [path, page.next];
  show(page.shots, others);
  const labels = plainChoices([...new Set([...model.classes, ...others])]);
  offer(classMenu, [["", "Any class"], ...labels, [NOTHING, "labelled as nothing"]]);
  const isFiltered = Object.entries(wanted()).some(([name, value]) => value && name !== "model");
  byId("no-match").hidden = cards.size > 0 || !isFiltered;
  byId("no-shots").hidden = cards.size > 0 || isFiltered;
  byId("pages").hidden = !next && cursors.length === 0;
  byId("page").textContent = `Page ${cursors.length + 1}`;
  byId("back").disabled = cursors.length === 0;
  byId("onward").disabled = !next;
}

function show(shots, others) {
  const before = cards;
  cards = new Map(shots.map((shot) => [shot.id, before.get(shot.id) ?? new Card(shot, model)]));
  for (const [id, card] of before) if (!cards.has(id)) card.leave();
  for (const shot of shots) {
    cards.get(shot.id).offer(shot.model === model.name ? others : []);
    cards.get(shot.id).show(shot);
  }
  if (String([...cards.keys()]) === String([...before.keys()])) return;
  list.replaceChildren(...[...cards.values()].map((card) => card.node));
}

function turnTo(leadingCursors) {
  [cursors, shownPath] = [leadingCursors, ""];
  refresh();
  if (filters.getBoundingClientRect().top < 0) filters.scrollIntoView();
}

/** A plain link could not carry the token. */
async function exportCsv() {
  byId("export").disabled = true;
  const response = await call(withQuery("shots", { ...wanted(), format: "csv" })).finally(
    () => (byId("export").disabled = false),
  );
  const href = URL.createObjectURL(await response.blob());
  element("a", { href, download: "shots.csv" }).click();
  URL.revokeObjectURL(href);
}

function onKey(event) {
  const all = [...cards.values()];
  const card = dialog.open ? dialog.card : all.find(({ node }) => node.contains(event.target));
  const isShortcut = event.ctrlKey || event.metaKey || event.altKey;
  if (!card || isShortcut || event.target.matches("select")) return;
  const key = event.key.toLowerCase();
  if (key === "u") return undo();
  card.onKey(key);
  if (dialog.open) return;
  if (event.key === "Escape") return event.target.blur();
  const across = all.filter(({ node }) => node.offsetTop === all[0].node.offsetTop).length;
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -across, ArrowDown: across }[event.key];
  if (!step) return;
  event.preventDefault();
  all[all.indexOf(card) + step]?.opener.focus();
}

for (const place of [list, dialog]) place.addEventListener("keydown", onKey);
filters.oninput = () => {
  status.disabled = view.value === "doubtful"; // only classified shots have a certainty
  turnTo([]);
};
filters.onsubmit = (event) => event.preventDefault();
byId("fresh").onclick = () => turnTo(cursors);
byId("back").onclick = () => turnTo(cursors.slice(0, -1));
byId("onward").onclick = () => turnTo(next === cursors.at(-1) ? cursors : [...cursors, next]);
byId("export").onclick = exportCsv;
