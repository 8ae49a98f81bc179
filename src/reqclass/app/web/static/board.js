// Gradio runs this once, with `element`, `props` and `server` at hand.
let isBusy = false;

async function act(button) {
  // While the next row is on its way a key does nothing, or it would answer a row that nobody has seen.
  if (isBusy || button.disabled || (button.dataset.confirm && !confirm(button.dataset.confirm))) return;
  isBusy = true;
  const view = JSON.parse(element.querySelector("[data-view]").dataset.view);
  let board;
  try {
    // A browser holds requests back while six tabs of one address are open.
    const tooLate = new Promise((resolve) => setTimeout(resolve, 30000));
    board = await Promise.race([server.act({ ...view, ...JSON.parse(button.dataset.action) }), tooLate]);
  } finally {
    if (board) props.value = board;
    element.querySelector(".offline")?.toggleAttribute("hidden", Boolean(board));
    setTimeout(() => (isBusy = false));
  }
}

element.addEventListener("click", (event) => {
  const button = event.target.closest("[data-action]");
  const isSelecting = button?.closest("table") && String(getSelection());
  if (button && !isSelecting) act(button);
});

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input, textarea");
  if (isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey || !element.offsetParent) return;
  const key = event.key.toLowerCase();
  const button = [...element.querySelectorAll("[data-key]")].find((each) => each.dataset.key === key);
  if (button) {
    event.preventDefault();
    act(button);
  }
});
