// On the document, because htmx replaces the table.
document.addEventListener("change", ({ target }) => {
  if (!(target instanceof HTMLInputElement) || target.id !== "all") return;
  for (const box of document.getElementsByName("scans"))
    if (box instanceof HTMLInputElement) box.checked = target.checked;
});
