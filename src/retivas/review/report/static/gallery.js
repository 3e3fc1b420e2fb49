// The gallery: one page of cards at a time, so that its speed does not depend on the number of rows.
"use strict";

const CARDS_PER_PAGE = 24;
/** The rows in the gallery's order, which Previous and Next follow too. An edit does not move a row. */
const gallery = { order: [], first: 0 };
const linkTo = (row) => `#eye/${encodeURIComponent(row.id)}`;

function arrange() {
  const words = $("#search").value.trim().toLowerCase(), sort = $("#sort").value;
  const direction = $("#reverse").ariaPressed === "true" ? -1 : 1;
  const key = { doubt: (row) => -doubt(row), id: (row) => row.number }[sort] ?? ((row) => row[sort]);
  let shown = rows.filter(SHOW[$("#show").value]);
  if (words) shown = shown.filter((row) => `${row.id}\n${row.reason}`.toLowerCase().includes(words));
  const keys = new Float64Array(rows.length);
  for (const row of shown) keys[row.number] = key(row) === null ? Number.MAX_VALUE : direction * key(row);
  gallery.order = shown.sort((one, other) => keys[one.number] - keys[other.number]);
  gallery.first = 0;
}

function showGallery() {
  const { order, first } = gallery, page = order.slice(first, first + CARDS_PER_PAGE);
  $("#cards").replaceChildren(...page.map(card));
  $("#range").textContent = page.length ? `${counted(first + 1)} to ${counted(first + page.length)} of ${counted(order.length)}` : "No image matches";
  $("#page-back").disabled = first === 0;
  $("#page-on").disabled = first + page.length >= order.length;
  $("main").scrollTop = 0;
}

function openGallery(show, search) {
  $("#show").value = show;
  $("#search").value = search;
  arrange();
  location.hash = "#gallery";
}

function card(row) {
  const picture = make("div", { class: "picture" }, "No picture");
  if (row.status !== "failed") {
    const image = make("img", { alt: "", loading: "lazy", decoding: "async" });
    picture.replaceChildren(image);
    image.onerror = () => picture.replaceChildren("No picture");
    picturesOf(row).then(({ overlay }) => (image.src = overlay), image.onerror);
  }
  const sort = $("#sort").value, name = sort in MEASURES ? sort : "avr";
  const sd = name === "avr" && row.avr_sd !== null ? ` ± ${fixed(name, row.avr_sd)}` : "";
  const value = row[name] === null ? `No ${MEASURES[name][0]}` : `${titleOf(name)} ${fixed(name, row[name])}${sd}`;
  const disagree = row.av_disagreement === null ? "" : ` · ${Math.round(100 * row.av_disagreement)}% disputed`;
  const doubtful = row.reason || `Quality ${fixed("quality", row.quality)}${disagree}`;
  return make("a", { class: "card", href: linkTo(row) }, picture, make("div", { class: "badges" }, ...badges(row)),
    make("p", { class: "name", title: row.id }, row.id), make("p", {}, value), make("p", { class: "soft", title: doubtful }, doubtful));
}

for (const name in MEASURES) $("#sort").append(make("option", { value: name }, `By ${titleOf(name).replace(/^[A-Z](?=[a-z])/, (first) => first.toLowerCase())}`));
for (const control of ["#search", "#show", "#sort"]) $(control).oninput = () => { arrange(); showGallery(); };
$("#reverse").onclick = () => {
  $("#reverse").ariaPressed = String($("#reverse").ariaPressed !== "true");
  arrange();
  showGallery();
};
$("#page-back").onclick = () => { gallery.first -= CARDS_PER_PAGE; showGallery(); };
$("#page-on").onclick = () => { gallery.first += CARDS_PER_PAGE; showGallery(); };
