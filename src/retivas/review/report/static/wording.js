// A change in words and figures. It counts as real when it is more than twice its standard uncertainty.
/* global make, capitalised, isBlank, beyondError */
/* exported percent, changeText, verdict */
"use strict";

const percent = (value, decimals = 1) => `${value.toFixed(decimals) < 0 ? "−" : value.toFixed(decimals) > 0 ? "+" : ""}${Math.abs(value).toFixed(decimals)}%`;

/** A change with its uncertainty. One beyond the error is bold, with an arrow, in the colour that its direction has in the picture. */
function changeText(value, sd, decimals = 1) {
  if (isBlank(value)) return make("span", { class: "soft" }, "–");
  const real = beyondError(value, sd), arrow = real ? (value < 0 ? "▼ " : "▲ ") : "";
  return make("span", { class: "change" }, make(real ? "b" : "span", { class: real ? (value < 0 ? "less" : "more") : "" }, arrow + percent(value, decimals)),
    make("span", { class: "soft" }, ` ± ${sd.toFixed(decimals)}`));
}

const SUBJECTS = {
  crae: ["the arteries", "narrowed", "widened"], crve: ["the veins", "narrowed", "widened"],
  avr: ["AVR", "fell", "rose"], width: ["the vessels", "narrowed", "widened"],
};
const listed = new Intl.ListFormat("en-GB");

/** Whether each calibre changed by more than the error. `changes` are each a name, a value and its uncertainty. `per` follows a rate. */
function verdict(changes, per = "") {
  const known = changes.filter(([, value]) => !isBlank(value)), unknown = changes.filter(([, value]) => isBlank(value));
  const real = known.filter(([, value, sd]) => beyondError(value, sd)), within = known.filter((change) => !real.includes(change));
  const named = (some) => listed.format(some.map(([name]) => SUBJECTS[name][0])), error = (sd) => `${(2 * sd).toFixed(1)}%`;
  const limits = listed.format(within.map(([name, , sd]) => error(sd) + per + (within.length > 1 ? ` for ${SUBJECTS[name][0]}` : "")));
  return make("div", { class: "verdict" },
    ...real.map(([name, value, sd]) => make("p", {},
      make("b", { class: value < 0 ? "less" : "more" }, capitalised(`${SUBJECTS[name][0]} ${SUBJECTS[name][value < 0 ? 1 : 2]} by ${Math.abs(value).toFixed(1)}%${per}`)),
      `, which is more than the error of ${error(sd)}.`)),
    within.length > 0 && make("p", {}, real.length ? `${capitalised(named(within))} did not change by more than the error` : make("b", {}, `No calibre changed ${per ? "steadily " : ""}by more than the error`),
      `, which is ${limits}.`),
    unknown.length > 0 && make("p", { class: "soft" }, `${capitalised(named(unknown))} could not be compared.`));
}
