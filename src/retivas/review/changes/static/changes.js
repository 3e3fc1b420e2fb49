// The list of pairs and the numbers of the chosen one. The address holds the choices, so they survive reload and Back.
"use strict";

(async () => {
  const PAGE = 100, FLICKER_MS = 600;
  const MEASUREMENTS = {
    crae: "Arterial calibre", crve: "Venous calibre", avr: "AVR",
    tortuosity_artery: "Arterial tortuosity", tortuosity_vein: "Venous tortuosity", vessel_density: "Vessel density",
  };
  const $ = (id) => document.getElementById(id);
  const make = (name, properties, ...children) => {
    const element = Object.assign(document.createElement(name), properties);
    element.append(...children);
    return element;
  };
  const named = (columns) => (cells) => Object.fromEntries(columns.map((name, index) => [name, cells[index]]));
  const signed = (value, decimals = 1) => `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(decimals)}%`;
  const fail = (text) => Object.assign($("fault"), { textContent: text, hidden: false });
  const load = (src) => new Promise((resolve, reject) => {
    const script = document.head.appendChild(make("script", { src, onerror: reject }));
    script.onload = () => {
      script.remove();
      resolve(script.data);
    };
  });
  const photograph = (folder) => new Promise((resolve) => {
    const image = make("img", { onload: () => resolve(image), onerror: () => resolve(null) });
    image.src = folder ? `../../${folder.split("/").map(encodeURIComponent).join("/")}/photo.jpg` : "";
  });

  let about, entries;
  const outdated = () => {
    document.querySelector("main").hidden = true;
    fail("These comparisons are out of date, because a result or a correction has changed. Run 'retivas compare' again.");
  };
  const data = (name) => load(`data/${name}.js?${about.stamp}`);
  try {
    about = await load(`pairs.js?${Date.now()}`);
    const parts = await Promise.all(Array.from({ length: about.indexes }, (_, number) => data(`index-${number}`)));
    entries = parts.flat().map(named(about.indexed)).map((entry, number) => ({ ...entry, number }));
  } catch {
    outdated();
    return;
  }
  const count = (status) => `${entries.filter((entry) => entry.status === status).length} ${status}`;
  $("counts").textContent = `${entries.length} pair${entries.length === 1 ? "" : "s"}: ${["ok", "unmatched", "ungradable"].map(count).join(", ")}`;
  if (!entries.length) {
    fail("No eye has a usable photograph and a later one.");
    return;
  }
  document.querySelector("main").hidden = false;

  const picture = new window.PairPicture($("stage"), (index) => chooseVessel(index, true));
  const state = () => new URLSearchParams(location.hash.slice(1));
  const address = (changes) => `#${new URLSearchParams({ ...Object.fromEntries(state()), ...changes })}`;
  let listed = [], listedFor, wanted, captions = [], layer = 0, timer = 0, chosenVessel = -1;

  function showList() {
    const now = state(), [search, status, sort] = ["search", "status", "sort"].map((name) => ($(name).value = now.get(name) ?? ""));
    const page = Number(now.get("page")) || 0, key = JSON.stringify([search, status, sort, page]);
    if (key === listedFor) return;
    listedFor = key;
    const words = search.trim().toLowerCase(), size = (entry) => (entry[sort] === null ? -1 : Math.abs(entry[sort]));
    const holds = (entry) => [entry.subject, entry.baseline, entry.follow_up].some((text) => text.toLowerCase().includes(words));
    const found = entries.filter((entry) => (!status || entry.status === status) && holds(entry));
    if (sort) found.sort((first, second) => size(second) - size(first));
    listed = found.slice(page * PAGE, (page + 1) * PAGE);
    $("pairs").replaceChildren(...listed.map((entry) => {
      const change = (name, value) => `${name} ${value === null ? "blank" : signed(value)}`;
      const outcome = entry.status === "ok" ? `${change("arteries", entry.crae_change_pct)}, ${change("veins", entry.crve_change_pct)}` : entry.status;
      return make("li", {}, make(
        "a", { href: address({ pair: entry.follow_up }) }, [entry.subject, entry.eye].filter(Boolean).join(", "),
        make("small", {}, entry.follow_up), make("small", { className: entry.status }, outcome),
      ));
    }));
    $("range").textContent = listed.length ? `${page * PAGE + 1} to ${page * PAGE + listed.length} of ${found.length}` : "None";
    for (const [id, step, disabled] of [["earlier", -1, !page], ["later", 1, (page + 1) * PAGE >= found.length]]) {
      Object.assign($(id), { disabled, onclick: () => (location.hash = address({ page: page + step })) });
    }
  }

  async function showPair() {
    const entry = entries.find((each) => each.follow_up === state().get("pair")) ?? listed[0] ?? wanted ?? entries[0];
    $("pairs").querySelectorAll("a").forEach((link, place) => {
      if (listed[place] === entry) link.setAttribute("aria-current", "true");
      else link.removeAttribute("aria-current");
    });
    if (entry === wanted) return;
    wanted = entry;
    const file = await data(`pairs-${Math.floor(entry.number / about.pairsPerFile)}`).catch(() => []);
    const pair = file[entry.number % about.pairsPerFile];
    if (pair?.row.follow_up !== entry.follow_up) {
      outdated();
      return;
    }
    const photographs = await Promise.all(pair.folders.map(photograph));
    if (entry !== wanted) return;
    const vessels = pair.vessels.map(named(about.vesselColumns)), row = pair.row;
    const missing = (place) => (photographs[place] ? "" : ", whose photo.jpg is not in the images folder");
    captions = [`Baseline: ${row.baseline}${missing(0)}`, `Follow-up${pair.shapes ? ", aligned" : ""}: ${row.follow_up}${missing(1)}`];
    if (!pair.shapes) captions = Array(2).fill(`Not aligned. ${captions.join(". ")}`);
    $("tools").hidden = $("legend").hidden = !pair.shapes;
    picture.set(photographs, pair.shapes, vessels);
    showNumbers(row, vessels);
    showLayer(layer);
    resize();
  }

  function changeCell(value, sd, decimals = 1) {
    if (value === undefined) return make("td", { className: "soft" }, "blank");
    return make("td", { className: Math.abs(value) > 2 * sd ? "clear" : "" }, `${signed(value, decimals)} ± ${sd.toFixed(decimals)}`);
  }

  function showNumbers(row, vessels) {
    const ok = row.status === "ok", visit = (name) => row[name] + (row[`${name}_visit`] ? `, visit ${row[`${name}_visit`]}` : "");
    $("title").textContent = [row.subject, row.eye && `${row.eye} eye`].filter(Boolean).join(", ");
    $("reason").textContent = ok ? row.notes : `${row.status}: ${row.reason}`;
    $("reason").hidden = !$("reason").textContent;
    const facts = { Baseline: visit("baseline"), "Follow-up": visit("follow_up") };
    if (ok) Object.assign(facts, { Overlap: `${Math.round(100 * row.overlap)}%`, Scale: row.scale.toFixed(3), Rotation: `${row.rotation_deg.toFixed(1)}°` });
    $("facts").replaceChildren(...Object.entries(facts).flatMap(([name, text]) => [make("dt", {}, name), make("dd", {}, text)]));
    $("changes").hidden = $("vessels").hidden = !ok;
    $("changes").tBodies[0].replaceChildren(...Object.entries(MEASUREMENTS).map(([name, title]) => make(
      "tr", {}, make("td", {}, title),
      changeCell(row[`${name}_change_pct`], row[`${name}_change_pct_sd`], name.startsWith("tortuosity") ? 2 : 1),
    )));
    const order = [...vessels.keys()].sort((first, second) => vessels[second].share_of_calibre - vessels[first].share_of_calibre);
    $("vessels").tBodies[0].replaceChildren(...order.map((index) => {
      const vessel = vessels[index], onclick = () => chooseVessel(index, false);
      return make(
        "tr", { id: `vessel-${index}`, tabIndex: 0, onclick, onkeydown: (event) => void (event.key === "Enter" && onclick()) },
        make("td", {}, `${vessel.class} ${vessel.vessel}`), make("td", {}, vessel.baseline_width_px.toFixed(1)),
        changeCell(vessel.width_change_pct, vessel.width_change_pct_sd),
      );
    }));
    chosenVessel = -1;
  }

  function chooseVessel(index, scroll) {
    $(`vessel-${chosenVessel}`)?.classList.remove("chosen");
    chosenVessel = index === chosenVessel ? -1 : index;
    picture.choose(chosenVessel);
    $(`vessel-${chosenVessel}`)?.classList.add("chosen");
    if (scroll) $(`vessel-${chosenVessel}`)?.scrollIntoView({ block: "nearest" });
  }

  function showLayer(next) {
    layer = next;
    if (!picture.layers.length) return;
    picture.show(layer);
    $("caption").textContent = captions[layer];
    for (const [id, pressed] of [["show-baseline", !layer], ["show-follow-up", layer], ["flicker", timer]]) {
      $(id).setAttribute("aria-pressed", Boolean(pressed));
    }
  }

  function flicker(on, next = layer) {
    clearInterval(timer);
    timer = on ? setInterval(() => showLayer(1 - layer), FLICKER_MS) : 0;
    showLayer(next);
  }

  // Keeps the middle of the window on the same place of the retina.
  function resize() {
    const view = $("window"), stage = $("stage"), shape = picture.canvas.height / picture.canvas.width;
    const across = (view.scrollLeft + view.clientWidth / 2) / view.scrollWidth, down = (view.scrollTop + view.clientHeight / 2) / view.scrollHeight;
    const width = Math.floor(Math.min(view.offsetWidth - 1, (view.offsetHeight - 1) / shape) * ($("tools").hidden ? 1 : $("zoom").value));
    Object.assign(stage.style, { width: `${width}px`, height: `${width * shape}px` });
    view.scrollTo(across * view.scrollWidth - view.clientWidth / 2, down * view.scrollHeight - view.clientHeight / 2);
  }

  function show() {
    showList();
    showPair();
  }

  for (const name of ["search", "status", "sort"]) {
    $(name).oninput = () => {
      history.replaceState(null, "", address({ [name]: $(name).value, page: 0, pair: "" }));
      show();
    };
  }
  $("show-baseline").onclick = () => flicker(false, 0);
  $("show-follow-up").onclick = () => flicker(false, 1);
  $("flicker").onclick = () => flicker(!timer);
  $("colours").onchange = () => (picture.svg.style.display = $("colours").checked ? "" : "none");
  $("zoom").oninput = resize;
  addEventListener("resize", resize);
  addEventListener("hashchange", show);
  // A correction may have been made in another tab since this page was opened.
  addEventListener("focus", () => load(`pairs.js?${Date.now()}`).then((now) => now.stamp === about.stamp || location.reload(), outdated));
  show();
})();
