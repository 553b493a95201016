"use strict";
// What is on show follows from the address after "#", so every view can be linked to.
const one = (selector) => document.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const [search, dialog, theme] = ["#search", "#case", "#theme"].map(one);
const FIRST_CASES = 30;
const lastRun = all("[data-run]").at(-1).dataset.run;
const state = { run: lastRun, cell: null, finding: null, allCases: false, behind: "" };

const items = all("[data-find]").map((element) => ({
  element,
  kind: element.dataset.find,
  run: element.closest("[data-run]")?.dataset.run,
  text: `${element.textContent} ${element.dataset.words ?? ""}`.toLowerCase(),
}));

function selected({ dataset }) {
  if (state.cell) return dataset.cells.split(" ").includes(state.cell);
  return !state.finding || dataset.findings.split(" ").includes(state.finding);
}

function refresh() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const found = { finding: 0, clause: 0, case: 0 };
  const limit = state.allCases ? Infinity : FIRST_CASES;
  for (const part of all("[data-run]")) part.hidden = part.dataset.run !== state.run;
  for (const link of all("[data-release]")) link.ariaCurrent = link.dataset.release === state.run;
  for (const { element, kind, run, text } of items) {
    if (run && run !== state.run) continue;
    const matches = words.every((word) => text.includes(word)) && (kind !== "case" || selected(element));
    if (matches) found[kind] += 1;
    element.hidden = !matches || (kind === "case" && found.case > limit);
  }
  for (const button of all(".more")) {
    button.hidden = found.case <= limit;
    button.textContent = `Show all ${found.case} cases`;
  }
  const counts = Object.entries(found).map(([kind, number]) => `${number} ${kind}${number === 1 ? "" : "s"}`);
  one("#matches").textContent = words.length ? `Matching: ${counts.join(", ")}.` : "";
  one("#filter").hidden = !state.cell && !state.finding;
  one("#filter span").textContent = state.cell
    ? `${counts[2]} where ${state.cell.replace("/", " did not pass in ")}.`
    : `${counts[2]} of finding ${state.finding}.`;
}

let views;
async function unpack() {
  const bytes = Uint8Array.from(atob(one("#views").textContent), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const entries = Object.entries(await new Response(stream).json());
  // Browsers differ in which characters of an address they escape.
  return new Map(entries.map(([link, view]) => [new URLSearchParams(link.slice(1)).toString(), view]));
}

async function openCase(address) {
  const wanted = location.hash;
  const view = (await (views ??= unpack())).get(address.toString());
  if (location.hash !== wanted) return;
  // The views were escaped when the page was written, and the policy lets no script in them run.
  one("#view").innerHTML = view ?? '<h2 id="case-title">This report has no such case.</h2>';
  if (!dialog.open) dialog.showModal();
  one("#close").focus();
  dialog.scrollTop = 0;
  // Declarations come first in a program, and the flow is what a reader is after.
  for (const program of all(".program", dialog)) {
    program.scrollTop = (program.querySelector(".marked") ?? program.lastChild).offsetTop - program.clientHeight / 2;
  }
  for (const drawing of all(".drawing", dialog)) drawing.scrollLeft = (drawing.scrollWidth - drawing.clientWidth) / 2;
}

function route() {
  const address = new URLSearchParams(location.hash.slice(1));
  if (address.has("case")) {
    if (!dialog.open) choose(address.get("run"));
    refresh();
    return openCase(address);
  }
  const returning = dialog.open && state.behind === location.hash;
  state.behind = location.hash;
  dialog.close();
  if (returning) return;
  choose(address.get("run"));
  state.cell = address.has("clause") ? `${address.get("clause")}/${address.get("mode")}` : null;
  state.finding = address.get("finding");
  if (state.cell || state.finding) search.value = "";
  refresh();
  if (state.cell || state.finding) showCases();
}

function choose(run) {
  if (all("[data-run]").some((part) => part.dataset.run === run)) state.run = run;
}

function showCases() {
  one("#cases").scrollIntoView();
  one("#cases").focus({ preventScroll: true });
}

function isDark() {
  const chosen = document.documentElement.dataset.theme;
  return chosen ? chosen === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
}

function closeCase() {
  history.replaceState(null, "", state.behind || location.href.split("#")[0]);
  dialog.close();
}

addEventListener("hashchange", route);
search.addEventListener("input", () => {
  refresh();
  one(state.cell || state.finding ? "#filter" : "#matches").scrollIntoView({ block: "nearest" });
});
dialog.addEventListener("cancel", closeCase);
one("#close").addEventListener("click", closeCase);
theme.addEventListener("click", () => {
  document.documentElement.dataset.theme = isDark() ? "light" : "dark";
  theme.ariaPressed = isDark();
});
document.addEventListener("click", ({ target }) => {
  // A link to the address that is already shown fires no hashchange.
  if (target.closest("a")?.hash === location.hash) route();
  if (target.matches(".more")) {
    const next = all(".cases li:not([hidden])", target.parentElement).at(-1);
    state.allCases = true;
    refresh();
    next.querySelector("a")?.focus();
  }
});
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== search && !dialog.open) {
    event.preventDefault();
    search.focus();
  }
});
theme.ariaPressed = isDark();
route();
