// Waits for some frames to be drawn, and then measures the page.
async frames => {
  if (frames > 1) dispatchEvent(new Event("scroll"));
  while (frames--) await new Promise(requestAnimationFrame);
  let text = document.body?.innerText.trim().length ?? 0;
  let height = 0;
  const measure = root => {
    for (const element of root.querySelectorAll("*")) {
      if (element.clientHeight > innerHeight / 2) height = Math.max(height, element.scrollHeight - element.clientHeight + innerHeight);
      if (!element.shadowRoot) continue;
      for (const child of element.shadowRoot.children) text += child.checkVisibility() && child.innerText?.length || 0;
      measure(element.shadowRoot);
    }
  };
  measure(document);
  return {text, height};
}
