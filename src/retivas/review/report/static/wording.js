// A change in words and figures. It counts as real when it is more than twice its standard uncertainty.
/* global make, isBlank, beyondError */
/* exported percent, changeText, changeSentence */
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
  crae: ["The arteries", "narrowed", "widened"], crve: ["The veins", "narrowed", "widened"],
  avr: ["AVR", "fell", "rose"], width: ["The vessels", "narrowed", "widened"],
};

/** Whether a calibre changed by more than the error. `per` follows each figure of a rate. */
function changeSentence(name, value, sd, per = "") {
  const [subject, down, up] = SUBJECTS[name];
  if (isBlank(value)) return make("li", { class: "soft" }, `${subject} could not be compared.`);
  const error = `${(2 * sd).toFixed(1)}%${per}`;
  if (!beyondError(value, sd)) return make("li", {}, `${subject} did not change by more than the error: ${percent(value)}${per}, where up to ${error} either way could be error alone.`);
  return make("li", {}, make("b", { class: value < 0 ? "less" : "more" }, `${subject} ${value < 0 ? down : up} by ${Math.abs(value).toFixed(1)}%${per}`),
    `, which is more than the error of ${error}.`);
}
