// The words of a page that Chromium draws so that they can be read, by its own styles and geometry.
function visibleText(page) {
  const view = page.defaultView, style = (element) => view.getComputedStyle(element);
  const pixel = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const ancestors = (element) => (element ? [element, ...ancestors(element.parentElement)] : []);

  function painted(colours) {
    for (const colour of ["white", ...colours]) {
      pixel.fillStyle = colour;
      pixel.fillRect(0, 0, 1, 1);
    }
    return [...pixel.getImageData(0, 0, 1, 1).data];
  }

  function hasContrast(element) {
    const backgrounds = [];
    for (const each of ancestors(element).map(style)) {
      if (each.backgroundImage !== "none") return true;
      backgrounds.unshift(each.backgroundColor);
      if (each.backgroundColor.startsWith("rgb(")) break;
    }
    const behind = painted(backgrounds), text = painted([...backgrounds, style(element).webkitTextFillColor]);
    return style(element).textShadow !== "none" || text.some((part, n) => Math.abs(part - behind[n]) > 15);
  }

  function isInSight(line, element) {
    let { left, top, right, bottom } = line;
    [left, top] = [Math.max(left, 0), Math.max(top, 0)];
    for (const each of ancestors(element).slice(0, -2)) {
      const own = style(each), box = each.getBoundingClientRect();
      if (own.clipPath.startsWith("inset(50%") || /^rect\((\dpx,? ?){4}\)/.test(own.clip)) return false;
      if (own.overflowY === "visible" || own.display === "inline") continue;
      if (Math.min(box.width, box.height) <= 6) return false;
      if (own.overflowY !== "hidden") continue;
      [left, top] = [Math.max(left, box.left), Math.max(top, box.top)];
      [right, bottom] = [Math.min(right, box.right), Math.min(bottom, box.bottom)];
    }
    return right - left > 1 && bottom - top > 2;
  }

  function isVisible(text) {
    const element = text.parentElement, range = page.createRange();
    range.selectNodeContents(text);
    return (
      style(element).visibility === "visible" &&
      parseFloat(style(element).fontSize) >= 3 &&
      ancestors(element).reduce((product, each) => product * style(each).opacity, 1) > 0.05 &&
      [...range.getClientRects()].some((line) => isInSight(line, element)) &&
      hasContrast(element)
    );
  }

  const walker = page.createTreeWalker(page.body, NodeFilter.SHOW_TEXT), hidden = [];
  while (walker.nextNode()) {
    const text = walker.currentNode;
    if (text.data.trim() && text.parentElement.tagName !== "STYLE" && !isVisible(text)) hidden.push(text);
  }
  const takesRoom = (text) => text.data.includes(" ") && parseFloat(style(text.parentElement).fontSize) >= 3;
  const gaps = hidden.filter(takesRoom);
  gaps.forEach((text) => text.before(Object.assign(page.createElement("br"), { style: "visibility:visible!important" })));
  hidden.forEach((text) => text.remove());
  page.querySelectorAll("img").forEach((picture) => picture.replaceWith(" "));
  return page.body.innerText;
}

// Each page is loaded into a frame that can run no script, so that it is parsed as a whole document.
async function judge(pages) {
  const texts = [];
  for (const html of pages) {
    const frame = document.createElement("iframe");
    frame.sandbox = "allow-same-origin";
    frame.style = "width:1000px;height:700px;border:0";
    frame.src = URL.createObjectURL(new Blob([html], { type: "text/html;charset=utf-8" }));
    await new Promise((loaded) => {
      frame.onload = loaded;
      document.body.append(frame);
    });
    texts.push(frame.contentDocument?.body ? visibleText(frame.contentDocument) : "");
    frame.remove();
  }
  return texts;
}
