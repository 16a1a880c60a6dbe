// The Runs tab: a run's shots against a variable, drawn again whenever the run has grown.

import { drawScan } from "./charts.js";
import { byId, clock, counted, element, offer, plainChoices, quiet } from "./dom.js";
import { listRuns, showShotsOf } from "./list.js";
import { every, getJson, withQuery } from "./service.js";

const ROUND_MS = 2000;

const [runMenu, variableMenu] = [byId("run"), byId("against")];
/** The variable that was chosen for each run. Without one, the service takes the likeliest. */
const against = new Map();

let signal;
/** The run that is wanted, and what was last asked of the service about it. */
let [run, asked] = [undefined, ""];

export function followRuns(leaving) {
  [signal, asked] = [leaving, ""];
  every(ROUND_MS, signal, refresh);
}

async function refresh() {
  const runs = await listRuns(signal);
  offer(runMenu, [["", "The latest run"], ...plainChoices(runs.map((one) => one.run))]);
  run = runs.find((one) => one.run === runMenu.value) ?? runs[0];
  byId("no-runs").hidden = Boolean(run);
  byId("scan").hidden = !run;
  if (!run) return;
  const path = withQuery("view/run", { run: run.run, against: against.get(run.run) ?? "" });
  const wanted = `${path} ${run.latest} ${innerWidth}`;
  if (wanted === asked) return;
  asked = wanted;
  const view = await getJson(path, signal);
  if (wanted === asked) show(view);
}

function show(view) {
  offer(variableMenu, plainChoices([...new Set([view.against, ...view.variables])].sort()));
  variableMenu.value = view.against;
  const progress = `${counted(view.shots, "shot")}, the latest at ${clock(run.time)}`;
  byId("run-title").replaceChildren(run.run, " ", quiet(progress));
  const tile = ([name, value]) =>
    element("div", {}, element("dt", {}, name), element("dd", {}, value));
  byId("findings").replaceChildren(...Object.entries(view.findings).map(tile));
  const remark = (text) => element("li", {}, text.replaceAll("`", ""));
  byId("remarks").replaceChildren(...view.remarks.map(remark));
  const places = view.charts.map(() => element("div", { className: "chart" }));
  const panel = ({ title, unit }, at) => {
    const heading = element("h3", {}, title, " ", quiet(unit));
    return element("section", { className: "panel" }, heading, places[at], quiet(view.against));
  };
  // An empty chart would make the page shorter for a moment, and scroll it.
  const { scrollY } = window;
  byId("scan-charts").replaceChildren(...view.charts.map(panel));
  view.charts.forEach((chart, at) => drawScan(places[at], chart, view.names));
  scrollTo(0, scrollY);
}

runMenu.onchange = refresh;
variableMenu.onchange = () => {
  against.set(run.run, variableMenu.value);
  refresh();
};
byId("run-shots").onclick = () => showShotsOf(run.run);
