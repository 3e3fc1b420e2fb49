// Making and finding elements. Users' text only ever becomes text nodes.
// A page opened from disk may load no modules, so each script says what it takes from the others and what it gives.
/* exported $, make, makeSvg, say, counted, setEnabled, onPress */
"use strict";

const $ = (selector) => document.querySelector(selector);
const counted = (count) => count.toLocaleString("en");

function filled(element, attributes = {}, ...children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const make = (tag, ...parts) => filled(document.createElement(tag), ...parts);
const makeSvg = (tag, ...parts) => filled(document.createElementNS("http://www.w3.org/2000/svg", tag), ...parts);

/** Show a passing message. */
function say(text, fault = false) {
  Object.assign($("#message"), { textContent: text, hidden: false, className: fault ? "fault" : "" });
  clearTimeout(say.timer);
  say.timer = setTimeout(() => ($("#message").hidden = true), fault ? 10000 : 4000);
}

/** Unlike `disabled`, this leaves the keyboard's focus on the button. */
const setEnabled = (button, enabled) => button.setAttribute("aria-disabled", String(!enabled));

/** Call `action` when a button that is enabled is pressed. With `once`, a double click is one press. */
function onPress(button, action, { once = false } = {}) {
  button.addEventListener("click", (event) => {
    if (button.getAttribute("aria-disabled") !== "true" && !(once && event.detail > 1)) action();
  });
}
