// One logged shot: its picture, its outcome, and the buttons that label it.

import { bold, byId, clock, element, percent, quiet, tail } from "./dom.js";
import { showExplanation, showInstead } from "./fragments.js";
import { saveLabel } from "./labels.js";
import { colourOf, meaningOf, models, nameOf, NOTHING, swatch } from "./outcomes.js";
import { loadImage, withQuery } from "./service.js";

// The most excitations whose labels fit on a card's line.
const MOST_NAMED = 3;

export class Card {
  /** The log's entry. */
  shot;
  #model;
  #classes = [];
  /** The labels that wait for the service. */
  #unsaved = [];
  #leaving = new AbortController();
  #outcome = element("span", { className: "line outcome" });
  #buttons = element("div", { className: "labels" });
  /** Which of several excitations the buttons label. Empty for the whole shot. */
  #target = element("select", { ariaLabel: "What to label", onchange: () => this.#retarget() });
  #controls = element("div", { className: "controls" }, this.#target, this.#buttons);

  constructor(shot, model) {
    [this.shot, this.#model] = [shot, model];
    const answerer = shot.model === model.name ? "" : ` · ${shot.model}`;
    const caption = [tail(shot.shot || shot.id), clock(shot.time) + answerer];
    this.opener = element(
      "button",
      { className: "open", title: shot.message, onclick: () => this.#open() },
      this.#thumbnail(),
      this.#outcome,
      element("span", { className: "line quiet" }, ...caption),
    );
    const advice = element("p", { className: "quiet" }, adviceOn(shot));
    this.node = element("li", { className: "shot" }, this.opener, advice, this.#controls);
    this.#controls.hidden = !shot.has_image;
    this.#target.hidden = shot.count < 2;
    const each = shot.excitations.map(
      ({ label }, at) => new Option(`No. ${at + 1} from the left: ${label}`, at),
    );
    this.#target.append(...(shot.count < 2 ? [] : each), new Option("The whole shot", ""));
  }

  #thumbnail() {
    const image = element("img", { className: "thumbnail", alt: "" });
    // A file that could not be read has no picture, and the log may drop any shot at any time.
    loadImage(image, `view/shots/${this.shot.id}/thumbnail`, this.#leaving.signal).catch(() =>
      image.replaceWith(element("span", { className: "thumbnail" }, "no picture")),
    );
    return image;
  }

  leave() {
    this.#leaving.abort();
  }

  /** Give it buttons for the classes of the version that answered it, and for these. */
  offer(others) {
    const classes = [...new Set([...Object.keys(this.shot.probabilities), ...others])];
    if (JSON.stringify(classes) === JSON.stringify(this.#classes)) return;
    this.#classes = classes;
    // Each has a key, so Tab can go straight from shot to shot.
    const button = (key, text, properties) =>
      element("button", { tabIndex: key ? -1 : 0, ...properties }, element("kbd", {}, key), text);
    const labelling = (key, text, label, title) =>
      button(key, text, { value: label, title, onclick: () => this.label(label) });
    this.#buttons.replaceChildren(
      ...classes.map((name, at) =>
        labelling(at < 9 ? at + 1 : "", name, name, meaningOf(name, this.#model)),
      ),
      element(
        "div",
        {},
        ...(this.#hasCandidates() ? [labelling("N", "nothing", NOTHING, "It is not real.")] : []),
        button("+", "new", { title: "Start your own class.", onclick: () => this.#labelAnew() }),
        button("0", "clear", { title: "Take the label back.", onclick: () => this.label("") }),
      ),
    );
  }

  #hasCandidates() {
    const { count, status, cloud } = this.shot;
    return count > 0 || status === NOTHING || cloud.radius_x > 0;
  }

  onKey(key) {
    if (!this.shot.has_image) return;
    const label = /^\d$/.test(key) ? ["", ...this.#classes][key] : undefined;
    if (label !== undefined) this.label(label);
    if (key === "n" && this.#hasCandidates()) this.label(NOTHING);
    if (key === "+") this.#labelAnew();
  }

  #labelAnew() {
    const name = prompt("The name of the new class")?.trim();
    if (name) this.label(name);
  }

  async label(label) {
    const { value } = this.#target;
    this.#unsaved.push(label);
    this.show(this.shot);
    await saveLabel(this, value ? { label, excitation: Number(value) } : { label }).finally(() => {
      this.#unsaved.shift();
      this.show(this.shot);
    });
  }

  show(shot) {
    this.shot = shot;
    const waiting = this.#unsaved.at(-1);
    const [name, remark] =
      waiting === undefined ? wordsFor(shot) : [nameOf(waiting), "not saved yet"];
    const outcome = shot.correction || shot.label || shot.status;
    const text = [bold(name), quiet(remark)];
    this.#outcome.replaceChildren(swatch(outcome, this.#model), ...text);
    this.node.style.setProperty("--outcome", colourOf(outcome, this.#model));
    this.#controls.classList.toggle("unsaved", waiting !== undefined);
    const given = this.#target.value
      ? shot.excitation_corrections[this.#target.value]
      : shot.correction;
    for (const button of this.#buttons.querySelectorAll("button[value]")) {
      button.ariaPressed = `${button.value === given}`;
    }
  }

  /** The dialog borrows the card's controls, and explains the excitation that they would label. */
  #open() {
    const [dialog, answer] = [byId("logged"), byId("logged-answer")];
    dialog.card = this;
    dialog.onclose = () => {
      showInstead(answer);
      this.node.append(this.#controls);
    };
    byId("logged-labels").append(this.#controls);
    dialog.showModal();
    byId("close").focus();
    this.#retarget();
  }

  #retarget() {
    this.show(this.shot);
    if (!byId("logged").open) return;
    const path = withQuery(`view/shots/${this.shot.id}`, { excitation: this.#target.value });
    showExplanation(byId("logged-answer"), path, {}, (excitation) => {
      // Measured again, a shot can have more excitations than the log knows.
      if (this.shot.count > Math.max(excitation, 1)) this.#target.value = excitation;
      this.#retarget();
    });
  }
}

/** Say why a shot failed, or which class its model could not have given it. */
function adviceOn({ has_image, message, model, version, count }) {
  const missing = models.find(({ exact }) => exact === `${model}:${version}`)?.missing;
  if (!has_image) return message;
  return count && missing ? `This model has no class ${missing}.` : "";
}

/** Return the shot's outcome as corrected, and a remark on it. */
function wordsFor(shot) {
  const { label, status, probabilities, excitations, correction, excitation_corrections } = shot;
  if (correction === (label || status)) return [nameOf(correction), "✓"];
  if (correction) return [nameOf(correction), `was ${nameOf(label || status)}`];
  const isFew = excitations.length <= MOST_NAMED;
  const given = excitation_corrections.filter(Boolean).length;
  if (given) {
    const each = excitation_corrections.map((one) => (one === NOTHING ? "not real" : one || "?"));
    return [isFew ? each.join(", ") : `${given} of ${each.length} labelled`, "was several"];
  }
  const isLone = Object.keys(probabilities).length === 1;
  if (label) return [label, isLone ? "" : percent(probabilities[label])];
  if (!isFew) return [`${excitations.length} ${isLone ? excitations[0].label : "excitation"}s`, ""];
  return [nameOf(status), excitations.map((one) => one.label).join(", ")];
}
