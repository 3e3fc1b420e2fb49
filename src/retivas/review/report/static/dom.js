// Making and finding elements. Users' text only ever becomes text nodes.
// A page opened from disk may load no modules, so each script says what it takes from the others and what it gives.
/* exported $, make, makeSvg, say, counted, setEnabled, onPress, oneTabStop, capitalised, inSentence */
"use strict";

const $ = (selector) => document.querySelector(selector);
const counted = (count) => count.toLocaleString("en");
const capitalised = (words) => words.charAt(0).toUpperCase() + words.slice(1);
const inSentence = (label) => label.replace(/^[A-Z](?=[a-z])/, (first) => first.toLowerCase());

function filled(element, attributes = {}, ...children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.filter((child) => child || child === 0));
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

/** Make the links or buttons in an element one stop for Tab. The arrows move among them. */
function oneTabStop(element) {
  const members = [...element.querySelectorAll("a, button")];
  members.forEach((member, at) => member.setAttribute("tabindex", at ? -1 : 0));
  element.onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
    if (!step || event.shiftKey || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    members[members.indexOf(event.target) + step]?.focus();
  };
  return element;
}
