// The page's frame: the token, the choice of apparatus and model, and the tabs.

import { byId, offer, plainChoices } from "./dom.js";
import { explainWith, setUpExplain } from "./explain.js";
import { showFragment } from "./fragments.js";
import { followLog } from "./live.js";
import { learnModels, learnStatuses, models } from "./outcomes.js";
import { followRuns } from "./runs.js";
import { askForToken, getJson } from "./service.js";

const DEFAULT_MODEL = "solitons";
const DEFAULT_APPARATUS = "default";
const TABS = [...document.querySelectorAll("[data-tab]")];
const modelMenu = byId("chosen-model");
const apparatusMenu = byId("apparatus");

/** The model that each apparatus file names, or nothing. */
let modelOfApparatus = {};
let leavingTab = new AbortController();

const chosenModel = () => models[modelMenu.selectedIndex];

async function listModels() {
  await learnModels();
  offer(modelMenu, plainChoices(models.map(({ reference }) => reference)));
  chooseModel(sessionStorage.model, modelOfApparatus[apparatusMenu.value]);
}

/** Choose the first of these that there is. */
function chooseModel(...wanted) {
  const places = [...wanted, DEFAULT_MODEL].map((name) =>
    models.findIndex(({ reference, exact }) => name === reference || name === exact),
  );
  modelMenu.selectedIndex = places.find((place) => place >= 0) ?? 0;
  byId("simulated").hidden = !chosenModel().simulated;
}

async function listApparatus() {
  modelOfApparatus = await getJson("view/apparatus");
  const names = Object.keys(modelOfApparatus);
  // While there is no default, none is asked for by name, so that one saved later applies.
  const none = names.includes(DEFAULT_APPARATUS) ? "none" : "";
  offer(apparatusMenu, [...plainChoices(names), [none, "none"]]);
  const wanted = [sessionStorage.apparatus, DEFAULT_APPARATUS, none];
  apparatusMenu.value = wanted.find((name) => name === none || names.includes(name));
  apparatusMenu.parentElement.hidden = names.length === 0;
}

function showTab() {
  leavingTab.abort();
  const { signal } = (leavingTab = new AbortController());
  const shown = TABS.find(({ dataset }) => `#${dataset.tab}` === location.hash) ?? TABS[0];
  for (const tab of TABS) tab.hidden = tab !== shown;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${shown.dataset.tab}` ? "page" : null;
  }
  const onNewVersion = () => listModels().then(useChosenModel);
  if (shown.dataset.tab === "live") followLog(chosenModel(), signal, onNewVersion);
  if (shown.dataset.tab === "runs") followRuns(signal);
  if (shown.dataset.tab === "model") showFragment(shown, `view/models/${chosenModel().reference}`);
}

function useChosenModel() {
  explainWith(chosenModel());
  showTab();
}

async function start() {
  if ((await getJson("health")).token_required && !sessionStorage.token) await askForToken();
  await listApparatus();
  await Promise.all([listModels(), learnStatuses(), setUpExplain()]);
  modelMenu.onchange = () => {
    chooseModel((sessionStorage.model = modelMenu.value));
    useChosenModel();
  };
  apparatusMenu.onchange = () => {
    sessionStorage.apparatus = apparatusMenu.value;
    if (modelOfApparatus[apparatusMenu.value]) delete sessionStorage.model;
    chooseModel(sessionStorage.model, modelOfApparatus[apparatusMenu.value]);
    useChosenModel();
  };
  addEventListener("hashchange", showTab);
  useChosenModel();
}

start();
