/** A button with `data-download` shows a progress bar while the server makes its file. */
document.addEventListener("submit", async (event) => {
  const button = event.submitter;
  if (!(button instanceof HTMLButtonElement && button.form && "download" in button.dataset)) return;
  event.preventDefault();
  const { form } = button;
  const bar = document.createElement("progress");
  bar.ariaLabel = "Making the file";
  button.before(bar);
  const response = await fetch(button.getAttribute("formaction") ?? form.action, {
    method: "POST",
    body: new FormData(form, button),
  }).catch(() => null);
  const name = response?.headers.get("Content-Disposition")?.match(/filename="(.+)"/)?.[1];
  const file = name && (await response?.blob().catch(() => null));
  bar.remove();
  if (name && file) {
    const href = URL.createObjectURL(file);
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } else {
    // Ask again in the ordinary way, so that the server's own page says what is wrong.
    delete button.dataset.download;
    form.requestSubmit(button);
  }
});
