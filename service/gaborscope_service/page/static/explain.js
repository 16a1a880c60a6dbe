// The Explain tab: a file, three frames or a sample goes in, and its explanation comes back.

import { alarm, byId, element, spoken } from "./dom.js";
import { showExplanation, showInstead } from "./fragments.js";
import { call, getJson, withQuery } from "./service.js";

const FRAMES = ["atoms", "light", "dark"];
// A sample is upright, and came from no camera of this lab.
const AS_A_CROP = { apparatus: "none", angle: "0" };
// The letters of a shortened file name that come before the first that differs.
const CONTEXT = 5;

let model;
/** The shot on show: its `files`, for each frame the file's place in `order`, and `isSample`. */
let shot;

export async function setUpExplain() {
  byId("choose").onclick = () => byId("files").click();
  byId("files").onchange = async ({ target }) => {
    await take([...target.files]);
    target.value = ""; // so that the same file can be chosen again
  };
  byId("options").onchange = explain;
  byId("options").onsubmit = (event) => event.preventDefault();
  byId("keep").onclick = addToLog;
  acceptDrops();
  for (const name of await getJson("page/samples")) {
    byId("samples").append(element("button", { onclick: () => trySample(name) }, name));
  }
}

export function explainWith(chosen) {
  model = chosen;
  byId("samples").hidden = !model.findsStripes;
  explain();
}

function acceptDrops() {
  const highlight = (on) => (event) => {
    event.preventDefault();
    document.body.classList.toggle("dragging", on);
  };
  addEventListener("dragover", highlight(true));
  addEventListener("dragleave", highlight(false));
  addEventListener("drop", highlight(false));
  addEventListener("drop", (event) => take([...event.dataTransfer.files]));
}

async function trySample(name) {
  const image = await (await call(`page/${name}.npy`)).blob();
  show({ files: [new File([image], `simulated sample: ${name}`)], order: [0], isSample: true });
}

async function take(chosen) {
  if (chosen.length === 0) return;
  location.hash = "explain";
  byId("logged").close();
  scrollTo(0, 0);
  try {
    if (chosen.length > FRAMES.length) {
      throw Error(`That is ${chosen.length} files. Choose one, or a shot's two or three frames.`);
    }
    const files = await Promise.all(chosen.map(inMemory));
    // The service knows what labs call their frames. The person can put its guess right.
    const names = new URLSearchParams(files.map((file) => ["name", file.name]));
    show({ files, order: files[1] ? await getJson(`view/frames?${names}`) : [0] });
  } catch (error) {
    show(null);
    showInstead(byId("answer"), alarm(error.message));
  }
}

/** A camera may write its next shot over the file, and a browser then refuses to read it again. */
async function inMemory(file) {
  const bytes = await file.arrayBuffer().catch(() => {
    throw Error(`“${file.name}” cannot be read. If it is a folder, drop a shot from inside it.`);
  });
  return new File([bytes], file.name);
}

function show(next) {
  shot = next;
  const frames = shot?.files[1] ? FRAMES.slice(0, shot.files.length) : [];
  byId("frames").replaceChildren(...frames.map(frameMenu));
  explain();
}

/** A frame that is given another frame's file swaps files with it. */
function frameMenu(frame, place) {
  const { files, order } = shot;
  const onchange = ({ target: { selectedIndex: file } }) => {
    order[order.indexOf(file)] = order[place];
    order[place] = file;
    order.forEach((index, at) => (byId(`frame-${FRAMES[at]}`).selectedIndex = index));
    explain();
  };
  const options = endsOf(files).map((name, at) => new Option(name, at, false, at === order[place]));
  const menu = element("select", { id: `frame-${frame}`, onchange }, ...options);
  return element("label", {}, frame, menu);
}

/** A phone has room only for the part of the files' names that tells them apart. */
function endsOf(files) {
  const names = files.map((file) => file.name);
  const differs = (letter, at) => names.some((name) => name[at] !== letter);
  const shared = names[0].split("").findIndex(differs);
  return names.map((name) => (shared > 2 * CONTEXT ? `…${name.slice(shared - CONTEXT)}` : name));
}

async function explain() {
  const fields = [...byId("options").elements].filter((field) => field.value);
  const worded = fields.map(({ labels, value }) => `${labels[0].firstChild.textContent}${value}`);
  byId("options-set").textContent = worded.join(" · ");
  byId("chosen").hidden = !shot || shot.isSample;
  byId("keep").disabled = true;
  byId("kept").textContent = "";
  if (!shot) return;
  if (await showExcitation(0)) byId("keep").disabled = false;
}

const showExcitation = (excitation) =>
  showExplanation(byId("answer"), pathOf("view/upload", { excitation }), upload(), showExcitation);

/** The log gets the shot as it is on show, and only when asked. */
async function addToLog() {
  const name = shotName();
  byId("keep").disabled = true;
  try {
    const reply = await (await call(pathOf("predict"), { ...upload(), once: true })).json();
    if (!reply.id) throw Error("The service logs no shots. Live says why.");
    const outcome = reply.label || spoken(reply.status);
    byId("kept").textContent = `Logged ${name} as ${outcome}, with the id ${reply.id}.`;
  } catch (error) {
    byId("kept").textContent = `Logging failed. ${error.message}`;
    byId("keep").disabled = false;
  }
}

const shotName = () => shot.files[shot.order[0]].name;

function pathOf(route, query = {}) {
  const set = {
    apparatus: byId("apparatus").value,
    ...Object.fromEntries(new FormData(byId("options"))),
  };
  const options = shot.isSample ? AS_A_CROP : set;
  return withQuery(route, { model: model.reference, shot: shotName(), ...options, ...query });
}

function upload() {
  const body = new FormData();
  const parts = shot.files[1] ? FRAMES : ["image"];
  shot.order.forEach((index, place) => body.append(parts[place], shot.files[index], parts[place]));
  return { method: "POST", body };
}
