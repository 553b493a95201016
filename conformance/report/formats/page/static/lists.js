
// The lists of causes, clauses and cases: which run's they are, and what the search and a selection leave of them.

const FIRST_CASES = 30;

const items = all("[data-find]").map((element) => ({
  element,
  kind: element.dataset.find,
  run: element.closest("[data-run]")?.dataset.run,
  text: `${element.textContent} ${element.dataset.words ?? ""}`.toLowerCase(),
}));

const counted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

function selectionOf(view) {
  const element = all(`[data-run="${view.run}"] [data-selection]`).find((each) => each.dataset.selection === view.only);
  if (!element) return null;
  return { caption: element.textContent, places: new Set(element.dataset.places.split(" ").filter(Boolean)) };
}

function showRun(run) {
  for (const part of all("[data-run]")) part.hidden = part.dataset.run !== run;
  for (const link of all("[data-release]")) link.ariaCurrent = link.dataset.release === run;
}

// Returns how many items of each kind fit.
function showItems(run, words, selection, caseLimit) {
  const found = { cause: 0, note: 0, clause: 0, case: 0 };
  for (const item of items) {
    if (item.run && item.run !== run) continue;
    const isCase = item.kind === "case";
    const isSelected = !isCase || !selection || selection.places.has(item.element.dataset.place);
    const fits = isSelected && words.every((word) => item.text.includes(word));
    if (fits) found[item.kind] += 1;
    item.element.hidden = !fits || (isCase && found.case > caseLimit);
  }
  return found;
}

function showLists(view, { everyCase }) {
  const words = view.q.toLowerCase().split(/\s+/).filter(Boolean);
  const selection = selectionOf(view);
  const caseLimit = everyCase || selection ? Infinity : FIRST_CASES;
  showRun(view.run);
  const found = showItems(view.run, words, selection, caseLimit);

  let cases = counted(found.case, "case");
  if (selection) {
    const selected = `${counted(selection.places.size, "case")} ${selection.caption}`;
    cases = `${found.case} of the ${selected}`;
    one("#filter span").textContent = words.length ? `The search leaves ${cases}.` : `${selected}.`;
  }
  one("#filter").hidden = !selection;
  const totals = [counted(found.cause, "cause"), counted(found.clause, "clause"), cases];
  one("#matches").textContent = words.length ? `Matching: ${totals.join(", ")}.` : "";
  one("#more").hidden = found.case <= caseLimit;
  one("#more").textContent = `Show all ${found.case} cases`;
}
