// The summary: counts, causes, flags, a histogram of each main measurement, and the methods.
/* global $, make, say, counted, capitalised, onPress, setEnabled, oneTabStop, address, extension */
/* global run, rows, freshness, flagsOf, notableOf, tally, MEASURES, SHOW, histograms */
/* exported showSummary */
"use strict";

const MOST_CAUSES = 10;
const COUNTS = {
  all: "photographs", ok: "gradable", avr: "with an AVR", ungradable: "ungradable", failed: "failed",
  corrected: "corrected", accepted: "accepted", rejected: "rejected", unreviewed: "left to review",
};

function showSummary() {
  const link = (choices, count, ...words) => make("a", { href: address.of("gallery", choices) }, make("b", {}, counted(count)), ...words);
  const list = (selector, members) => {
    $(selector).replaceChildren(...members);
    oneTabStop($(selector));
  };
  $("#unfinished").hidden = !run.unfinished;
  $("#unfinished").textContent = `This run is not finished, so this page shows ${counted(rows.length)} of its ${counted(run.unfinished ?? 0)} photographs.`;
  list("#counts", Object.entries(COUNTS).map(([show, words]) => {
    const count = rows.reduce((sum, row) => sum + SHOW[show][1](row), 0), tile = link({ show }, count, " ", words);
    Object.assign(tile.dataset, { show, count });
    return tile;
  }));

  const causes = tally((row) => row.cause), others = causes.slice(MOST_CAUSES).reduce((sum, [, count]) => sum + count, 0);
  $("#causes").hidden = !causes.length;
  list("#causes div", [
    ...causes.slice(0, MOST_CAUSES).map(([cause, count]) => link({ cause }, count, capitalised(cause))),
    ...(others ? [make("p", {}, make("b", {}, counted(others)), "Other causes")] : []),
  ]);

  const flags = tally(flagsOf), notable = new Map(tally(notableOf)), lesser = flags.filter(([flag, count]) => notable.get(flag) !== count);
  const flagLink = (choice, flag, count) => link({ flag: choice }, count, make("span", {}, capitalised(run.flags[flag] ?? ""), " ", make("code", {}, flag)));
  $("#flags").hidden = !flags.length;
  $("#flags details").hidden = !lesser.length;
  list("#flags > div", [...notable].map(([flag, count]) => flagLink(lesser.some(([own]) => own === flag) ? `${flag}!` : flag, flag, count)));
  list("#flags details div", lesser.map(([flag, count]) => flagLink(flag, flag, count)));

  $("#plots").replaceChildren(...Object.keys(MEASURES).flatMap(histograms));
  $("#measurements").hidden = !$("#plots").children.length;
  showAbout();
}

function showAbout() {
  const { count = 0, first = [] } = run.strays ?? {}, named = count > first.length ? [...first, `and ${counted(count - first.length)} more`] : first;
  $("#strays").hidden = !count;
  $("#strays ul").replaceChildren(...named.map((folder) => make("li", {}, folder)));
  $("#settings").replaceChildren(...Object.entries(run.settings ?? {}).flatMap(([name, value]) => [make("dt", {}, name), make("dd", {}, value)]));
  $("#about").hidden = !run.methods;
  if (run.methods) showMethods();
}

/** A paragraph that an edit may have outdated is never on show, or on the clipboard. */
async function showMethods() {
  const fresh = (showMethods.last = extension.methods()), set = (text, good) => {
    $("#methods").textContent = text;
    setEnabled($("#copy"), good);
  };
  if (!fresh) return freshness.stale && !extension.live ? set("The paragraph is out of date.", false) : set(run.methods, true);
  set("Bringing the paragraph up to date…", false);
  const outcome = await fresh.then((words) => [words, true], (error) => [error.message, false]);
  if (fresh === showMethods.last) set(...outcome);
}

onPress($("#copy"), async () => {
  getSelection().selectAllChildren($("#methods"));
  await navigator.clipboard.writeText($("#methods").textContent);
  say("The methods paragraph is on the clipboard.");
});
