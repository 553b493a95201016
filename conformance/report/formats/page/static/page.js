
// What the reader can do.

const search = one("#search");
const theme = one("#theme");
let everyCase = false;

function render() {
  const view = currentView();
  if (search.value !== view.q) search.value = view.q;
  showLists(view, { everyCase });
  showCase(view);
}

function goToSection(section) {
  section.scrollIntoView();
  section.focus({ preventScroll: true });
}

function follow(link) {
  if (!link.hash.includes("=")) return goToSection(one(link.hash));
  const view = viewAfter(link);
  // One visit to the dialog is one step, whichever runs are looked at in it.
  if (dialog.open) replaceView(view);
  else pushView(view, { openedHere: Boolean(view.case) });
  render();
  if (link.hash.includes("only=")) goToSection(one("#cases"));
}

function closeCase(event) {
  event.preventDefault();
  dialog.close();
  // Going back leaves no step that shows the same as the one before it.
  if (history.state?.openedHere) return history.back();
  replaceView({ ...currentView(), case: "" });
}

async function copyCommand(button) {
  const command = one("pre", button.parentElement);
  try {
    await navigator.clipboard.writeText(command.textContent);
    button.textContent = "Copied";
  } catch {
    // A page that is served without TLS has no clipboard.
    getSelection().selectAllChildren(command);
    button.textContent = "Selected: now copy it";
  }
  button.addEventListener("blur", () => (button.textContent = "Copy"), { once: true });
}

function showEveryCase() {
  const last = all(`[data-run="${currentView().run}"] .cases li:not([hidden])`).at(-1);
  everyCase = true;
  render();
  one("a", last)?.focus();
}

function isDark() {
  const chosen = document.documentElement.dataset.theme;
  return chosen ? chosen === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
}

function switchTheme() {
  document.documentElement.dataset.theme = isDark() ? "light" : "dark";
  theme.ariaPressed = isDark();
}

document.addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="#"]');
  const opensElsewhere = event.ctrlKey || event.metaKey || event.shiftKey;
  if (link && !opensElsewhere) {
    event.preventDefault();
    follow(link);
  }
  if (event.target.matches(".copy")) copyCommand(event.target);
});

document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== search && !dialog.open) {
    event.preventDefault();
    search.focus();
  }
});

search.addEventListener("input", () => {
  replaceView({ ...currentView(), q: search.value });
  render();
  one(one("#filter").hidden ? "#matches" : "#filter").scrollIntoView({ block: "nearest" });
});

addEventListener("popstate", render);
dialog.addEventListener("cancel", closeCase);
one("#close").addEventListener("click", closeCase);
one("#more").addEventListener("click", showEveryCase);
theme.addEventListener("click", switchTheme);

theme.ariaPressed = isDark();
render();
if (!one("#filter").hidden) goToSection(one("#cases"));
