// Which view is on show, and keeping it true of the run.
/* global $, make, say, counted, setEnabled, onPress, address, extension, gallery, eye, visits, viewer, showSummary, showStudy */
/* global run, rows, rowById, freshness, loadRun, forgetSpreads, SHOW, changeOf, textOf, takeEarlyKeys */
/* exported views */
"use strict";

const views = {
  /** Each has a `title` and an `element`. One that shows a single row has `open(row)`, and the others `show(choices)`. */
  all: new Map(Object.entries({
    summary: { title: "Summary", element: $("#summary-view"), show: showSummary, offered: () => !run.masked },
    gallery: { title: "Photographs", element: $("#gallery-view"), show: () => gallery.show() },
    eye: { title: "Eye", element: $("#eye-view"), open: (row) => eye.open(row), offered: () => rows.length > 0 },
    visits: { title: "Over time", element: $("#eye-view"), open: (row) => visits.open(row), offered: () => run.changes || hasSubjects() },
    study: { title: "Study", element: $("#study-view"), show: showStudy, offered: () => run.study || hasSubjects() },
  })),
  current: null,
  /** The row that was last on the stage. */
  row: null,
  /** How many of `all` an extension has added. */
  added: 0,

  add({ name, ...view }) {
    const entries = [...this.all];
    entries.splice(this.added++, 0, [name, view]);
    this.all = new Map(entries);
    $("main").append(Object.assign(view.element, { hidden: true }));
  },

  /** Show what the address names. */
  route() {
    const { view: named, id, choices } = address.read(), before = this.current;
    const offered = (name) => this.all.has(name) && (name === "visits" || name === "study" ? !run.masked : this.all.get(name).offered?.() ?? true);
    let name = [named || extension.firstView, named === "eye" ? "gallery" : "summary", "gallery"].find(offered), row = null;
    const fromStage = Boolean(this.all.get(before)?.open), onStage = Boolean(this.all.get(name).open);
    // Sorting every value again after each edit would slow a grader, so that waits until the stage is left.
    if (!onStage && freshness.edits.size) forgetSpreads();
    // Other views' addresses have no choices, so the list's wait for the way back.
    if (name === "gallery" || onStage) gallery.choose(choices, !(onStage && fromStage));
    if (onStage) row = id ? rowById(id) : this.firstRow(name);
    if (onStage && id && !row) say(`This run has no photograph with the id ${id}.`, true);
    if (onStage && !row) name = "gallery";
    if (row && !before) gallery.resumeAt(row);
    Object.assign(this, { current: name, row: row ?? this.row });
    const view = this.all.get(name);
    // No element has a view's own name as its id, or the browser would scroll to it and drop the focus.
    for (const { element } of this.all.values()) element.hidden = element !== view.element;
    document.body.dataset.view = name;
    if (name !== "eye") eye.close();
    if (name !== "visits") visits.close();
    // These two rest on every row, so any edit anywhere outdates them.
    if (before && name !== before && (name === "visits" || name === "study")) this.check();
    if (row) address.amend(gallery.linkTo(row, name));
    this.showFrame();
    if (row) {
      // The link that led here must not keep Enter and Space for itself.
      if (name !== before) viewer.stage.focus({ preventScroll: true });
      if (name !== before) $("#findings").scrollTop = 0;
      if (name !== "eye") extension.changed();
      return view.open(row);
    }
    viewer.show(null);
    const shown = view.show?.(choices);
    scrollTo(0, address.scroll);
    if (name === "gallery" && fromStage) gallery.focus(this.row);
    extension.changed();
    return shown;
  },

  firstRow(name) {
    const wanted = name === "visits" ? SHOW.compared[1] : (row) => extension.live && SHOW.unreviewed[1](row);
    return gallery.order.find(wanted) ?? gallery.order[0];
  },

  /** The rows that Previous and Next step through. */
  get steps() { return this.current === "visits" ? gallery.order.filter((row) => row === this.row || (changeOf(row) && row.change.status !== "baseline")) : gallery.order; },

  step(by) {
    const { steps } = this, row = steps[steps.indexOf(this.row) + by];
    if (row) address.go(gallery.linkTo(row, this.current));
  },

  /** What surrounds every view: the tabs, the place in the list, the title, and the head of a printed sheet. */
  showFrame() {
    const row = this.all.get(this.current).open && this.row, steps = row ? this.steps : [], at = steps.indexOf(row), stale = freshness.stale && !extension.live;
    for (const [name, view] of this.all) {
      view.tab ??= $("nav").appendChild(make("a", { id: `to-${name}` }, view.title));
      view.tab.hidden = name !== this.current && !(view.offered?.() ?? true);
      view.tab.setAttribute("aria-current", name === this.current ? "page" : "false");
    }
    this.pointTabs();
    $("#position").textContent = at < 0 ? "" : `${counted(at + 1)} of ${counted(steps.length)}`;
    setEnabled($("#previous"), at > 0);
    setEnabled($("#next"), at + 1 < steps.length);
    $("#outdated").hidden = !stale;
    $("#outdated").textContent = "This page is out of date: a result or a correction has changed since it was written. Run the same retivas analyze, or retivas review, to write it again.";
    document.body.classList.toggle("masked", Boolean(run.masked));
    document.title = `${row ? row.id : this.all.get(this.current).title} · retivas`;
    $("#sheet p").textContent = [row && row.id, this.all.get(this.current).title, `retivas ${run.release}`, stale && "OUT OF DATE", "For research only"].filter(Boolean).join(" · ");
  },

  /** The tabs keep the list's choices, and the row that was last open. */
  pointTabs() {
    for (const [name, { tab, open }] of this.all) {
      const row = open && this.row && (name !== "visits" || changeOf(this.row)) ? this.row : null;
      tab.href = row ? gallery.linkTo(row, name) : address.of(name, open || name === "gallery" ? gallery.choices : {});
    }
  },

  /** Follow a change of the rows, keeping the place, the focus and whatever an extension has on the stage. */
  showAgain() {
    if (!this.current) return null;
    const view = this.all.get(this.current), focused = rows[document.activeElement.dataset.number], place = scrollY;
    if (view.open && rowById(this.row.id) !== this.row) return this.route();
    if (view.open) gallery.extend();
    else if (freshness.edits.size) forgetSpreads();
    if (this.current === "gallery") gallery.choose(gallery.choices, true);
    this.showFrame();
    if (view.open) return this.current === "eye" && extension.live ? eye.showPanel() : view.open(this.row);
    const shown = ["summary", "gallery", "study"].includes(this.current) && view.show();
    scrollTo(0, place);
    if (focused) gallery.focus(focused);
    return shown;
  },

  refreshing: Promise.resolve(),

  /** Refresh in the background. A server that has stopped is named when something is asked of it. */
  check() { this.refresh().catch(() => {}); },

  /** Take in a newer report, or learn that this one is out of date. */
  refresh() {
    const work = async () => {
      const before = run.stamp;
      if (!(await loadRun())) return;
      if (run.stamp !== before) await extension.start();
      await this.showAgain();
    };
    return (this.refreshing = this.refreshing.then(work, work));
  },
};

const hasSubjects = () => !run.masked && rows.some((row) => textOf(row, "subject"));

addEventListener("click", (event) => {
  if (!views.current) return;
  views.pointTabs();
  const hash = event.target.closest("a[href^='#']")?.getAttribute("href");
  if (!hash || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  address.go(hash);
});
addEventListener("scroll", () => views.current && !views.all.get(views.current).open && address.rememberScroll());
new ResizeObserver(() => document.body.style.setProperty("--top", `${$("#top").offsetHeight}px`)).observe($("#top"));
addEventListener("unhandledrejection", (event) => say(event.reason.message, true));
onPress($("#previous"), () => views.step(-1));
onPress($("#next"), () => views.step(1));

addEventListener("DOMContentLoaded", async () => {
  history.scrollRestoration = "manual";
  await views.refresh();
  address.shown = location.hash;
  address.onChange = () => views.route();
  addEventListener("hashchange", () => address.follow());
  // The run may have changed while another window was in front, or while the browser kept this page for Back.
  addEventListener("focus", () => views.check());
  addEventListener("pageshow", ({ persisted }) => persisted && views.check());
  const shown = views.route();
  takeEarlyKeys();
  await shown;
  document.body.dataset.ready = "";
});
