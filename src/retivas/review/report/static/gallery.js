// The gallery: one page of cards at a time, so that its speed does not depend on the number of rows.
/* global $, make, counted, setEnabled, onPress, address, extension, drawLayers, lookingAt */
/* global run, rows, MEASURES, SHOW, titleOf, fixed, comparable, doubt, flagsOf, tally, badges, loadPicture, whyNoPicture */
/* exported gallery */
"use strict";

const CARDS_PER_PAGE = 24, CARD_PX = 260, END_OF_ID = 14, IN_SIGHT_PX = 40;

const gallery = {
  choices: address.USUAL,
  /** The chosen rows in order. Previous and Next follow it too, and no edit moves a row until the gallery shows again. */
  order: [],
  arrangedFor: null,

  /** Take the `choices` of an address. With `afresh`, rows that were edited take their new places. */
  choose(choices, afresh) {
    const known = (value, options, otherwise) => (Object.hasOwn(options, value) ? value : otherwise);
    const [show, sort, measure] = [known(choices.show, SHOW, "all"), known(choices.sort, { id: 0, ...MEASURES }, "doubt"), known(choices.measure, MEASURES, "")];
    this.choices = { ...choices, show, sort, measure };
    const wanted = address.of("", { ...this.choices, page: 1 });
    if (afresh || wanted !== this.arrangedFor) [this.order, this.arrangedFor] = [arranged(this.choices), wanted];
    this.choices.page = Math.max(Math.min(Math.floor(choices.page) || 1, Math.ceil(this.order.length / CARDS_PER_PAGE)), 1);
  },

  /** The address of an eye, with the page that its card is on. */
  linkTo(row, at = this.order.indexOf(row)) {
    return address.of("eye", { ...this.choices, ...(at >= 0 && { page: Math.floor(at / CARDS_PER_PAGE) + 1 }) }, row);
  },

  show() {
    const { order, choices } = this, first = (choices.page - 1) * CARDS_PER_PAGE, page = order.slice(first, first + CARDS_PER_PAGE);
    const flags = new Map([...(choices.flag ? [[choices.flag, 0]] : []), ...tally(flagsOf)]);
    $("#flag").replaceChildren(make("option", { value: "" }, "Any flag or none"),
      ...[...flags].map(([flag, count]) => make("option", { value: flag, title: run.flags[flag] ?? "" }, `${flag} (${counted(count)})`)));
    for (const name of ["search", "show", "flag", "sort"]) if ($(`#${name}`).value !== choices[name]) $(`#${name}`).value = choices[name];
    $("#reverse").setAttribute("aria-pressed", String(Boolean(choices.reverse)));
    $("#within").hidden = !choices.measure;
    if (choices.measure) $("#within").textContent = `${rangeInWords(choices)} ✕`;
    $("#cards").replaceChildren(...page.map((row, at) => card(row, this.linkTo(row, first + at))));
    $("#range").textContent = page.length ? `${counted(first + 1)} to ${counted(first + page.length)} of ${counted(order.length)}` : "No image matches";
    setEnabled($("#page-back"), first > 0);
    setEnabled($("#page-on"), first + page.length < order.length);
  },

  /** A new choice is no step in the history, so that Back leaves the gallery. */
  change(choices) {
    this.choose({ ...this.choices, page: 1, ...choices }, false);
    address.amend(address.of("gallery", this.choices));
    this.show();
    $("main").scrollTop = 0;
    address.rememberScroll();
  },

  /** Put the keyboard's focus on a row's card. The page scrolls only if that card is out of sight. */
  focus(row) {
    const link = $(`#cards [data-number="${row.number}"]`);
    if (!link) return;
    link.focus({ preventScroll: true });
    const { top, bottom } = link.getBoundingClientRect();
    if (bottom < $("#gallery-view .bar").getBoundingClientRect().bottom + IN_SIGHT_PX || top > $("body").clientHeight - IN_SIGHT_PX) link.scrollIntoView({ block: "center" });
  },
};

function arranged({ search, show, flag, sort, reverse, measure, from, to }) {
  const words = search.trim().toLowerCase(), key = { doubt: (row) => -doubt(row), id: (row) => row.number }[sort] ?? ((row) => row[sort]);
  const within = (value) => value !== null && (from === "" || value >= Number(from)) && (to === "" || value < Number(to));
  let shown = rows.filter(SHOW[show][1]);
  if (flag) shown = shown.filter((row) => flagsOf(row).includes(flag));
  if (measure) shown = shown.filter((row) => within(comparable(row, measure)));
  if (words) shown = shown.filter((row) => `${row.id}\n${row.reason}`.toLowerCase().includes(words));
  const keys = new Float64Array(rows.length);
  for (const row of shown) keys[row.number] = key(row) === null ? Number.MAX_VALUE : (reverse ? -1 : 1) * key(row);
  return shown.sort((one, other) => keys[one.number] - keys[other.number]);
}

function rangeInWords({ measure, from, to }) {
  const [low, high] = [from, to].map((value) => fixed(measure, value));
  return `${titleOf(measure)} ${from === "" ? `under ${high}` : to === "" ? `from ${low}` : `${low} to ${high}`}`;
}

function card(row, href) {
  const { sort } = gallery.choices, name = sort in MEASURES ? sort : "avr", picture = make("div", { class: "picture" });
  drawCard(row, picture);
  const sd = name === "avr" && row.avr_sd !== null ? ` ± ${fixed(name, row.avr_sd)}` : "";
  const value = row[name] === null ? `No ${MEASURES[name][0]}` : `${titleOf(name)} ${fixed(name, row[name])}${sd}`;
  const disputed = row.av_disagreement === null || run.byColour ? "" : ` · ${Math.round(100 * row.av_disagreement)}% disputed`;
  const doubtful = row.reason || `Quality ${fixed("quality", row.quality)}${disputed}`;
  // Ids often differ only in their last letters, so it is the middle of a long one that gives way.
  const letters = [...row.id], ends = [letters.slice(0, -END_OF_ID), letters.slice(-END_OF_ID)].map((part) => make("span", {}, part.join("")));
  return make("a", { class: "card", href, "data-number": row.number }, picture, make("div", { class: "badges" }, ...badges(row)),
    make("p", { class: "name", title: row.id }, ...ends), make("p", {}, value), make("p", { class: "soft", title: doubtful }, doubtful));
}

async function drawCard(row, place) {
  const [photograph, shapes] = await Promise.all([loadPicture(row, "photo.jpg"), extension.loadShapes(row)]);
  if (!place.isConnected) return;
  if (!photograph) return place.append(whyNoPicture(row)[0]);
  if (!shapes) return place.append((!row.corrected && await loadPicture(row, "overlay.jpg")) || photograph);
  const [left, top, right, bottom] = shapes.field, zoom = CARD_PX / Math.max(right - left, bottom - top), canvas = make("canvas");
  const context = lookingAt(canvas, CARD_PX, CARD_PX, { x: (left + right) / 2, y: (top + bottom) / 2, zoom });
  drawLayers(context, { photograph, shapes }, { on: (layer) => layer !== "measured", pixel: 0.6 / zoom });
  place.append(canvas);
}

for (const [show, [words]] of Object.entries(SHOW)) $("#show").append(make("option", { value: show }, words));
for (const name in MEASURES) $("#sort").append(make("option", { value: name }, `By ${titleOf(name).replace(/^[A-Z](?=[a-z])/, (first) => first.toLowerCase())}`));
for (const name of ["search", "show", "flag", "sort"]) $(`#${name}`).oninput = ({ target }) => gallery.change({ [name]: target.value });
onPress($("#reverse"), () => gallery.change({ reverse: gallery.choices.reverse ? "" : "1" }));
onPress($("#within"), () => { gallery.change({ measure: "", from: "", to: "" }); $("#reverse").focus(); });
onPress($("#page-back"), () => gallery.change({ page: gallery.choices.page - 1 }));
onPress($("#page-on"), () => gallery.change({ page: gallery.choices.page + 1 }));
