// The Explain tab: a file, three frames or a sample goes in, and its explanation comes back.

import { byId, element, reportTrouble } from "./dom.js";
import { showExplanation } from "./fragments.js";
import { call, getJson, withQuery } from "./service.js";

const FRAMES = ["atoms", "light", "dark"];
// A sample is upright, and came from no camera of this lab.
const AS_A_CROP = { apparatus: "none", angle: "0" };

let model;
/** The shot on show: its `name`, its `files` by the name of their part, and `isSample`. */
let shot;

export async function setUpExplain() {
  byId("choose").onclick = () => byId("files").click();
  byId("files").onchange = ({ target }) => {
    take([...target.files]);
    target.value = ""; // so that the same file can be chosen again
  };
  byId("options").onchange = explain;
  byId("options").onsubmit = (event) => event.preventDefault();
  acceptDrops();
  for (const name of await getJson("page/samples")) {
    byId("samples").append(element("button", { onclick: () => trySample(name) }, name));
  }
}

export function explainWith(chosen) {
  model = chosen;
  byId("samples").hidden = model.recipe === "bank";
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
  shot = { name: `simulated sample: ${name}`, files: { image }, isSample: true };
  explain();
}

async function take(files) {
  if (files.length === 0) return;
  if (files.length > FRAMES.length) {
    return reportTrouble("Choose one shot: one file, or its two or three frames.");
  }
  location.hash = "explain";
  const parts = files.length === 1 ? { image: files[0] } : await asFrames(files);
  shot = { name: (parts.image ?? parts.atoms).name, files: parts };
  explain();
  if (byId("keep").checked) await call(pathOf("predict"), upload());
}

/** The service knows what labs call their frames. The person can put its guess right. */
async function asFrames(files) {
  const names = new URLSearchParams(files.map((file) => ["name", file.name]));
  const order = await getJson(`view/frames?${names}`);
  return Object.fromEntries(order.map((index, place) => [FRAMES[place], files[index]]));
}

function frameChooser(frame) {
  const { files } = shot;
  const options = Object.entries(files).map(
    ([other, file]) => new Option(file.name, other, false, other === frame),
  );
  const onchange = ({ target: { value: other } }) => {
    [files[frame], files[other]] = [files[other], files[frame]];
    shot.name = files.atoms.name;
    explain();
    byId(`frame-${frame}`).focus();
  };
  const chooser = element("select", { id: `frame-${frame}`, onchange }, ...options);
  return element("label", {}, `${frame} `, chooser);
}

function explain() {
  if (!shot) return;
  reportTrouble();
  byId("frames").replaceChildren(...FRAMES.filter((name) => shot.files[name]).map(frameChooser));
  showExplanation(byId("answer"), (excitation) => pathOf("view/upload", { excitation }), upload());
}

function pathOf(route, query = {}) {
  const options = shot.isSample ? AS_A_CROP : Object.fromEntries(new FormData(byId("options")));
  return withQuery(route, { model: model.reference, shot: shot.name, ...options, ...query });
}

function upload() {
  const body = new FormData();
  for (const [part, file] of Object.entries(shot.files)) body.append(part, file, part);
  return { method: "POST", body };
}
