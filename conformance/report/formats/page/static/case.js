
// The dialog with one case. The views of all cases travel compressed, and are unpacked when the first is opened.

const dialog = one("#case");
let caseViews;

const keyOf = (run, name) => JSON.stringify([run, name]);

async function unpackViews() {
  const bytes = Uint8Array.from(atob(one("#views").textContent), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const views = new Map();
  for (const [link, html] of Object.entries(await new Response(stream).json())) {
    const address = new URLSearchParams(link.slice(1));
    views.set(keyOf(address.get("run"), address.get("case")), html);
  }
  return views;
}

function scrollToWhatMatters() {
  dialog.scrollTop = 0;
  // Declarations come first in a program, and the flow is what a reader is after.
  for (const program of all(".program", dialog)) {
    const line = one(".marked", program) ?? program.lastElementChild;
    program.scrollTop = line.offsetTop - program.clientHeight / 2;
  }
  for (const drawing of all(".drawing", dialog)) drawing.scrollLeft = (drawing.scrollWidth - drawing.clientWidth) / 2;
}

async function showCase(view) {
  if (!view.case) return dialog.close();
  caseViews ??= unpackViews();
  const html = (await caseViews).get(keyOf(view.run, view.case));
  // The reader may have moved on while we unpacked.
  if (addressOf(view) !== addressOf(currentView())) return;
  // The views were escaped when the page was written, and the policy lets no script in them run.
  one("#view").innerHTML = html ?? '<h2 id="case-title">This report has no such case.</h2>';
  if (!dialog.open) dialog.showModal();
  one("#close").focus();
  scrollToWhatMatters();
}
