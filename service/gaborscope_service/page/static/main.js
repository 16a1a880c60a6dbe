// The page's frame: the token, the choice of model, and the tabs.

import { byId, reportTrouble } from "./dom.js";
import { explainWith, setUpExplain } from "./explain.js";
import { showFragment } from "./fragments.js";
import { watch } from "./live.js";
import { askForToken, getJson } from "./service.js";

const DEFAULT_MODEL = "solitons";
const TABS = [...document.querySelectorAll("[data-tab]")];

let models = [];

const chosenModel = () => models[byId("chosen-model").selectedIndex];

/** The version in use goes by its bare name, so that the page follows `models use`. */
async function listModels() {
  models = (await getJson("models")).filter((model) => !model.fault);
  for (const model of models) {
    model.reference = model.in_use ? model.name : `${model.name}:${model.version}`;
  }
  const references = models.map((model) => model.reference);
  const chooser = byId("chosen-model");
  chooser.replaceChildren(...references.map((reference) => new Option(reference)));
  const wanted = [sessionStorage.model, DEFAULT_MODEL, references[0]];
  chooser.value = wanted.find((reference) => references.includes(reference));
  byId("simulated").hidden = !chosenModel().simulated;
}

async function showTab() {
  const shown = TABS.find(({ dataset }) => `#${dataset.tab}` === location.hash) ?? TABS[0];
  for (const tab of TABS) tab.hidden = tab !== shown;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${shown.dataset.tab}` ? "page" : null;
  }
  const model = chosenModel();
  watch(shown.dataset.tab === "live" ? model : null, listModels);
  if (shown.dataset.tab === "model") showFragment(shown, `view/models/${model.reference}`);
}

function useChosenModel() {
  sessionStorage.model = chosenModel().reference;
  byId("simulated").hidden = !chosenModel().simulated;
  explainWith(chosenModel());
  showTab();
}

addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  reportTrouble(event.reason.message);
});

async function start() {
  if ((await getJson("health")).token_required && !sessionStorage.token) await askForToken();
  await listModels();
  byId("chosen-model").onchange = useChosenModel;
  addEventListener("hashchange", showTab);
  await setUpExplain();
  useChosenModel();
}

start();
