// Saving labels in the order in which they were given, and undoing them.

import { byId, counted, tail } from "./dom.js";
import { call, notify } from "./service.js";

/** For each label that changed a shot, its card and the log's entry before. */
const history = [];
let queue = Promise.resolve();
let unsaved = 0;

/** `body` is that of PUT /shots/{id}/label. */
export const saveLabel = (card, body) =>
  inTurn(async () => {
    const before = card.shot;
    await put(card, body);
    const [was, is] = [before, card.shot].map((shot) => JSON.stringify(bodiesOf(shot)));
    if (was !== is) history.push({ card, before });
  });

export const undo = () =>
  inTurn(async () => {
    const { card, before } = history.pop() ?? {};
    if (card) for (const body of bodiesOf(before)) await put(card, body);
  });

/** Return the requests that would give a shot the labels that it has. */
function bodiesOf({ correction, excitation_corrections: labels }) {
  const ofEach = labels.map((label, excitation) => ({ label, excitation }));
  return [{ label: correction }, ...ofEach.filter(({ label }) => label && !correction)];
}

async function put(card, body) {
  const response = await call(`shots/${card.shot.id}/label`, {
    method: "PUT",
    headers: { "Content-Type": "application/json" },
    // Every label here was offered on a button, or was typed as a new class.
    body: JSON.stringify({ ...body, new: true }),
  });
  card.show(await response.json());
}

function inTurn(work) {
  countUnsaved(1);
  const turn = queue.then(work).finally(() => countUnsaved(-1));
  queue = turn.catch(() => {}); // its own caller reports a refusal
  return turn;
}

function countUnsaved(change) {
  unsaved += change;
  const warning = `${counted(unsaved, "label")} not saved yet. Keep this page open.`;
  notify("unsaved", unsaved ? warning : "");
  const last = history.at(-1)?.before;
  byId("undo").hidden = !last;
  if (last) byId("undo").replaceChildren("Undo on ", tail(last.shot || last.id));
}

byId("undo").onclick = undo;
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
