// Return a description of each visible element whose content is clipped or lies outside its box.
() => {
  const TOLERANCE_PX = 1;
  const describe = (element) =>
    `<${element.localName} id="${element.id}" class="${element.getAttribute("class") ?? ""}"> ` +
    element.textContent.trim().replace(/\s+/g, " ").slice(0, 40);
  const faults = [];
  for (const details of document.querySelectorAll("details")) details.open = true;
  for (const element of document.querySelectorAll("html, body, body *")) {
    // Fields scroll their own text, and `.unseen` is for screen readers.
    if (element.closest("svg, select, input, textarea, .unseen")) continue;
    if (!element.checkVisibility() || !element.clientWidth) continue;
    const style = getComputedStyle(element);
    const isAbbreviated =
      style.textOverflow === "ellipsis" && element.title === element.textContent.trim();
    const excessWidth = element.scrollWidth - element.clientWidth;
    const excessHeight = element.scrollHeight - element.clientHeight;
    if (excessWidth > TOLERANCE_PX && !isAbbreviated)
      faults.push(`${excessWidth} px too wide: ${describe(element)}`);
    if (excessHeight > TOLERANCE_PX && ["hidden", "clip"].includes(style.overflowY))
      faults.push(`${excessHeight} px too tall: ${describe(element)}`);
    if (element.getBoundingClientRect().left < -TOLERANCE_PX)
      faults.push(`left of the window: ${describe(element)}`);
  }
  return faults;
};
