"use strict";
// All that is on show follows from the address after "#", so every view can be shared and Back leads to the last.
//   run   which run      q     the search
//   case  the open case  only  the key of a selection of cases

const one = (selector, root = document) => root.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];

const RUNS = [...new Set(all("[data-run]").map((part) => part.dataset.run))];

function currentView() {
  const address = new URLSearchParams(location.hash.slice(1));
  const part = (name) => address.get(name) ?? "";
  return {
    run: RUNS.includes(part("run")) ? part("run") : RUNS.at(-1),
    q: part("q"),
    only: part("only"),
    case: part("case"),
  };
}

function addressOf(view) {
  const parts = Object.entries(view).filter(([, value]) => value);
  return `#${new URLSearchParams(parts).toString().replaceAll("%2F", "/")}`;
}

// A link names only what it changes.
function viewAfter(link) {
  const before = currentView();
  const changes = Object.fromEntries(new URLSearchParams(link.hash.slice(1)));
  const view = { ...before, ...changes };
  // A selection is of one run, and a link to one lists as many cases as it counts.
  if (view.run !== before.run && !changes.only) view.only = "";
  if (changes.only) view.q = "";
  return view;
}

// Going to the view that is on show adds nothing to the history.
function pushView(view, state = null) {
  if (addressOf(view) !== addressOf(currentView())) history.pushState(state, "", addressOf(view));
}

function replaceView(view) {
  history.replaceState(history.state, "", addressOf(view));
}
