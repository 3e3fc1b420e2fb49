// The list of photographs, which every view steps through. It shows one page of cards at a time, whatever the number of rows.
/* global $, make, counted, setEnabled, onPress, inSentence, capitalised, address, extension, drawLayers, lookingAt */
/* global run, rows, textOf, flagsOf, notableOf, tally, loadPicture, whyNoPicture, MEASURES, titleOf, fixed, comparable, spreadsOf */
/* global SHOW, badges, changeOf, changeText */
/* exported gallery */
"use strict";

const CARDS_PER_PAGE = 24, CARD_PX = 260, END_OF_ID = 14, IN_SIGHT_PX = 40;
const naturally = new Intl.Collator("en", { numeric: true }).compare;
const largest = (value) => (typeof value === "number" ? -Math.abs(value) : null);

/** The orders: each one's name in the menu, and a row's key, which is null for those that go last. */
const SORTS = {
  doubt: ["Most doubtful first", (row) => (run.masked ? row.number : -extension.doubt(row))],
  id: ["By id", (row) => row.id],
  subject: ["By subject and visit", (row) => [textOf(row, "subject"), textOf(row, "eye"), changeOf(row)?.place ?? "", row.id].join(" ")],
  crae_change: ["Largest change of arteries", (row) => largest(changeOf(row)?.crae), true],
  crve_change: ["Largest change of veins", (row) => largest(changeOf(row)?.crve), true],
  ...Object.fromEntries(Object.keys(MEASURES).map((name) => [name, [`By ${inSentence(titleOf(name))}`, (row) => row[name]]])),
};

const gallery = {
  choices: address.USUAL,
  /** The chosen rows in order. Previous and Next follow it too, and no edit moves a row until the list shows again. */
  order: [],
  arrangedFor: null,

  /** Take the `choices` of an address. With `afresh`, rows that were edited take their new places. */
  choose(choices, afresh) {
    const known = (value, options, otherwise) => (Object.hasOwn(options, value) ? value : otherwise);
    this.choices = { ...choices, show: known(choices.show, SHOW, "all"), sort: known(choices.sort, SORTS, "doubt"), measure: known(choices.measure, MEASURES, "") };
    const wanted = address.of("", { ...this.choices, page: 1 });
    if (afresh || wanted !== this.arrangedFor) [this.order, this.arrangedFor] = [sorted(filtered(this.choices), this.choices), wanted];
    this.choices.page = Math.max(Math.min(Math.floor(choices.page) || 1, Math.ceil(this.order.length / CARDS_PER_PAGE)), 1);
  },

  /** Take in rows that came or went, and move no other. */
  extend() {
    const listed = new Set(this.order), come = filtered(this.choices).filter((row) => !listed.has(row));
    this.order = [...this.order.filter((row) => rows[row.number] === row), ...sorted(come, this.choices)];
  },

  /** After a reload, the eyes that are done lie behind the open one, so that Next leads to one that is not. */
  resumeAt(open) {
    if (this.choices.sort !== "doubt" || run.masked) return;
    const others = this.order.filter((row) => row !== open), done = others.filter((row) => row.verdict);
    this.order = open.verdict ? [...done, open, ...others.filter((row) => !row.verdict)] : [...done, ...this.order.filter((row) => !row.verdict)];
  },

  /** Whether these choices are about change, so that a card opens its eye over time. */
  get overTime() { return Boolean(SHOW[this.choices.show][2] || SORTS[this.choices.sort][2]); },

  /** The address of a row in a view, with the page that its card is on. */
  linkTo(row, view = "eye", at = this.order.indexOf(row)) {
    return address.of(view, { ...this.choices, ...(at >= 0 && { page: Math.floor(at / CARDS_PER_PAGE) + 1 }) }, row);
  },

  show() {
    const { order, choices } = this, first = (choices.page - 1) * CARDS_PER_PAGE, page = order.slice(first, first + CARDS_PER_PAGE);
    showMenus(choices);
    $("#reverse").setAttribute("aria-pressed", String(Boolean(choices.reverse)));
    $("#within").hidden = !choices.measure && !choices.cause;
    $("#within").textContent = `${choices.measure ? rangeInWords(choices) : capitalised(choices.cause)} ✕`;
    $("#cards").replaceChildren(...page.map((row, at) => card(row, this.linkTo(row, this.overTime && changeOf(row) ? "visits" : "eye", first + at))));
    $("#range").textContent = page.length ? `${counted(first + 1)} to ${counted(first + page.length)} of ${counted(order.length)}`
      : rows.length ? "No photograph matches" : "Nothing is analysed yet";
    setEnabled($("#page-back"), first > 0);
    setEnabled($("#page-on"), first + page.length < order.length);
  },

  /** A new choice is no step in the history, so that Back leaves the list. */
  change(choices) {
    this.choose({ ...this.choices, page: 1, ...choices }, false);
    address.amend(address.of("gallery", this.choices));
    this.show();
    scrollTo(0, 0);
    address.rememberScroll();
  },

  /** Put the keyboard's focus on a row's card. The page scrolls only if that card is out of sight. */
  focus(row) {
    const link = $(`#cards [data-number="${row.number}"]`);
    if (!link) return;
    link.focus({ preventScroll: true });
    const { top, bottom } = link.getBoundingClientRect();
    if (bottom < $("#paging").getBoundingClientRect().bottom + IN_SIGHT_PX || top > innerHeight - IN_SIGHT_PX) link.scrollIntoView({ block: "center" });
  },
};

function filtered(choices) {
  const { search, show, flag, cause, measure, pool, from, to } = choices;
  const within = (value) => value !== null && (from === "" || value >= Number(from)) && (to === "" || value < Number(to));
  let shown = (measure ? spreadsOf(measure).get(pool)?.members ?? [] : rows).filter(SHOW[show][1]);
  if (flag) shown = shown.filter((row) => (flag.endsWith("!") ? notableOf : flagsOf)(row).includes(flag.replace("!", "")));
  if (cause) shown = shown.filter((row) => row.cause === cause);
  if (measure) shown = shown.filter((row) => within(comparable(row, measure)));
  for (const name of run.groups) if (choices[`:${name}`]) shown = shown.filter((row) => textOf(row, name) === choices[`:${name}`]);
  const typed = search.trim().toLowerCase(), isSubject = (row, words) => textOf(row, "subject").toLowerCase() === words;
  const namesSubject = (words) => rows.some((row) => isSubject(row, words));
  // A subject's name finds that subject alone: 3 is not 12_OD_3. Any other word may stand anywhere.
  for (const word of !typed ? [] : namesSubject(typed) ? [typed] : typed.split(/\s+/)) {
    const fields = ["id", "cause", "flags", ...run.texts.map((name) => `:${name}`)], pattern = new RegExp(word.replace(/[^\p{L}\p{N}]/gu, (sign) => `\\u{${sign.codePointAt(0).toString(16)}}`), "iu");
    shown = shown.filter(namesSubject(word) ? (row) => isSubject(row, word) : (row) => fields.some((field) => pattern.test(row[field])));
  }
  return shown;
}

function sorted(shown, { sort, reverse }) {
  const keys = new Array(rows.length), sign = reverse ? -1 : 1, compare = ["id", "subject"].includes(sort) ? naturally : (one, other) => one - other;
  for (const row of shown) keys[row.number] = SORTS[sort][1](row);
  const keyed = shown.filter((row) => keys[row.number] !== null).sort((one, other) => sign * compare(keys[one.number], keys[other.number]));
  return keyed.concat(shown.filter((row) => keys[row.number] === null));
}

/** The menus offer only what this run has. One that stays the same is left alone, since it may be open. */
function showMenus(choices) {
  const fill = (menu, value, options) => {
    const all = options.some(([own]) => own === value) ? options : [...options, [value, value.replace(/!$/, " on a main value")]], listed = JSON.stringify(all);
    if (menu.listed !== listed) Object.assign(menu, { listed }).replaceChildren(...all.map(([own, words, title = ""]) => make("option", { value: own, title }, words)));
    if (menu.value !== value) menu.value = value;
  };
  const offered = (table, chosen, has = () => true) => Object.entries(table)
    .filter(([name, [, , overTime]]) => name === chosen || ((!overTime || run.changes) && has(name))).map(([name, [words]]) => [name, words]);
  if ($("#search").value !== choices.search) $("#search").value = choices.search;
  fill($("#show"), choices.show, offered(SHOW, choices.show));
  fill($("#sort"), choices.sort, offered(SORTS, choices.sort, (name) =>
    (name in MEASURES ? rows.some((row) => row[name] !== null) : name !== "subject" || rows.some((row) => textOf(row, "subject")))));
  const flags = tally(flagsOf);
  fill($("#flag"), choices.flag, [["", "Any flag or none"], ...flags.map(([flag, count]) => [flag, `${flag} (${counted(count)})`, run.flags[flag]])]);
  if (String([...$("#groups").children].map((menu) => menu.name)) !== String(run.groups.map((name) => `:${name}`))) {
    $("#groups").replaceChildren(...run.groups.map((name) => make("select", { name: `:${name}`, "aria-label": name })));
  }
  run.groups.forEach((name, at) => {
    const values = tally((row) => textOf(row, name)).sort(([one], [other]) => naturally(one, other));
    fill($("#groups").children[at], choices[`:${name}`] ?? "", [["", `Any ${name}`], ...values.map(([value, count]) => [value, `${name}: ${value} (${counted(count)})`])]);
  });
}

function rangeInWords({ measure, pool, from, to }) {
  const [low, high] = [from, to].map((value) => fixed(measure, value));
  return `${titleOf(measure)} ${from === "" ? `under ${high}` : to === "" ? `from ${low}` : `${low} to ${high}`}${pool && `, ${pool}`}`;
}

function card(row, href) {
  const picture = make("div", { class: "picture" });
  drawCard(row, picture);
  // Ids often differ only in their last letters, so it is the middle of a long one that gives way.
  const letters = [...row.id], ends = [letters.slice(0, -END_OF_ID), letters.slice(-END_OF_ID)].map((part) => make("span", {}, part.join("")));
  return make("a", { class: "card", href, "data-number": row.number }, picture, make("div", { class: "badges" }, ...badges(row)),
    make("p", { class: "name", title: row.id }, ...ends), ...(run.masked ? [] : caption(row)));
}

function caption(row) {
  const { sort } = gallery.choices, name = sort in MEASURES ? sort : "avr", change = gallery.overTime && changeOf(row);
  const line = (words, kind = "soft") => make("p", { class: kind, title: words }, words);
  if (change?.status === "ok") return [["crae", "Arteries "], ["crve", "Veins "]].map(([own, words]) => make("p", {}, words, changeText(change[own], change[`${own}_sd`])));
  const sd = name === "avr" && row.avr_sd !== null ? ` ± ${fixed(name, row.avr_sd)}` : "";
  const value = row[name] === null ? `No ${inSentence(MEASURES[name][0])}` : `${titleOf(name)} ${fixed(name, row[name])}${sd}`;
  const doubtful = row.avr_doubt >= 0.01 && !row.verdict ? " · a vessel is in doubt" : "";
  return [line(value, ""), row.cause ? line(capitalised(row.cause), "soft cause") : line(`Quality ${fixed("quality", row.quality)}${doubtful}`)];
}

async function drawCard(row, place) {
  const [photograph, shapes] = await Promise.all([loadPicture(row, "photo.jpg"), extension.loadShapes(row)]);
  if (!place.isConnected) return;
  if (!photograph) return place.append((await whyNoPicture(row))[0]);
  if (!shapes) return place.append((!row.corrected && await loadPicture(row, "overlay.jpg")) || photograph);
  const [left, top, right, bottom] = shapes.field, zoom = CARD_PX / Math.max(right - left, bottom - top), canvas = make("canvas");
  const context = lookingAt(canvas, CARD_PX, CARD_PX, { x: (left + right) / 2, y: (top + bottom) / 2, zoom });
  drawLayers(context, { photograph, shapes }, { on: (layer) => layer !== "measured", pixel: 0.6 / zoom });
  place.append(canvas);
}

$("#choices").oninput = ({ target }) => gallery.change({ [target.name || target.id]: target.value });
onPress($("#reverse"), () => gallery.change({ reverse: gallery.choices.reverse ? "" : "1" }));
onPress($("#within"), () => { gallery.change({ measure: "", pool: "", from: "", to: "", cause: "" }); $("#reverse").focus(); });
onPress($("#page-back"), () => gallery.change({ page: gallery.choices.page - 1 }));
onPress($("#page-on"), () => gallery.change({ page: gallery.choices.page + 1 }));
