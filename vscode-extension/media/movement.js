// Runs in the picture. The page is replaced after each edit, so what is open is kept in the webview's state.
const editor = acquireVsCodeApi();
const opened = new Set(editor.getState()?.opened);

for (const details of document.querySelectorAll("details")) {
  details.open = opened.has(details.dataset.key);
  details.addEventListener("toggle", () => {
    opened[details.open ? "add" : "delete"](details.dataset.key);
    editor.setState({ opened: [...opened] });
  });
}

document.addEventListener("click", (event) => {
  const place = event.target.closest("[data-uri]")?.dataset;
  if (place) {
    event.preventDefault();
    editor.postMessage({ uri: place.uri, line: Number(place.line) });
  }
});
