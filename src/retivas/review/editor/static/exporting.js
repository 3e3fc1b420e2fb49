// Exporting labels. Its progress, and then its result, stay on show until they are closed.
/* global report */
import { control } from "./markup.js";
import { settled } from "./saving.js";
import { ask } from "./server.js";

const { make, counted, setEnabled, onPress } = report.dom;
const PROGRESS_MS = 300;
const panel = control("exported"), [words, bar, close, list] = ["span", "progress", "button", "ul"].map((tag) => panel.querySelector(tag));

async function exportLabels() {
  let running = true;
  const showRunning = () => {
    setEnabled(control("export"), !running);
    [bar.hidden, close.hidden] = [!running, running];
  };
  showRunning();
  Object.assign(panel, { hidden: false, className: "notice" });
  words.textContent = "Exporting…";
  bar.removeAttribute("value");
  list.replaceChildren();
  const watching = setInterval(async () => {
    const { done, total } = await ask("export-progress").catch(() => ({}));
    if (!running || !total) return;
    Object.assign(bar, { max: total, value: done });
    words.textContent = `Exporting: ${counted(done)} of ${counted(total)} reviewed eyes`;
  }, PROGRESS_MS);
  try {
    await settled();
    const { summary, leftOut } = await ask("export"), rows = new Map(report.rows.map((row) => [row.id, row]));
    words.textContent = summary;
    list.append(...leftOut.map(([id, why]) => make("li", {}, rows.has(id) ? make("a", { href: report.linkTo(rows.get(id)) }, id) : id, `: ${why}`)));
  } catch (error) {
    words.textContent = `Nothing was exported, because ${error.message}.`;
    panel.classList.add("fault");
  } finally {
    running = false;
    clearInterval(watching);
    showRunning();
  }
}

onPress(control("export"), exportLabels, { once: true });
onPress(close, () => { panel.hidden = true; control("export").focus(); });
