// Returns the page as HTML that shows the same without a script, or "" if that is longer than the limit.
limit => {
  const xhtml = "http://www.w3.org/1999/xhtml";
  const empty = new Set("area base br col embed hr img input link meta source track wbr".split(" "));
  const unseen = new Set("script noscript template noembed noframes".split(" "));
  const hints = /\b(modulepreload|preload|prefetch|preconnect|dns-prefetch)\b/i;
  const escapes = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"};
  const escape = text => text.replace(/[&<>"]/g, c => escapes[c]);

  // A form's controls hide its properties of the same name, so these are read from the prototypes.
  const getter = (type, name) => {
    const get = Object.getOwnPropertyDescriptor(type.prototype, name).get;
    return node => get.call(node);
  };
  const [typeOf, childrenOf] = ["nodeType", "childNodes"].map(name => getter(Node, name));
  const [nameOf, attributesOf, shadowOf] = ["localName", "attributes", "shadowRoot"].map(name => getter(Element, name));

  // Pictures that exist only in memory may take half of the room.
  let pictureRoom = limit / 2;
  const picture = source => {
    try {
      let canvas = source;
      if (nameOf(source) == "img") {
        canvas = Object.assign(document.createElement("canvas"), {width: source.naturalWidth, height: source.naturalHeight});
        canvas.getContext("2d").drawImage(source, 0, 0);
      }
      const url = canvas.toDataURL();
      if (url.length > pictureRoom) return "";
      pictureRoom -= url.length;
      return url;
    } catch {
      return ""; // another origin has drawn on it
    }
  };

  const rulesOf = sheet => Array.from(sheet.cssRules, rule => rule.cssText).join("\n");
  const styleText = css => css.replace(/<\/(style)/gi, "<\\/$1");

  // The browser's spelling of rules can lose shorthands, so the text stands unless a script has changed them.
  const cssOf = style => {
    if (!style.sheet) return style.textContent;
    const written = new CSSStyleSheet();
    written.replaceSync(style.textContent);
    const rules = rulesOf(style.sheet);
    return rules == rulesOf(written) ? style.textContent : rules;
  };
  const adopted = root => Array.from(root.adoptedStyleSheets ?? [], sheet => `<style>${styleText(rulesOf(sheet))}</style>`).join("");

  // state returns the attributes that say what an element has come to be. A null removes one.
  const state = (element, name) => {
    const flag = on => on ? "" : null;
    switch (name) {
      case "input":
        if (element.type == "checkbox" || element.type == "radio") return {checked: flag(element.checked)};
        return element.type == "password" || element.type == "file" ? {} : {value: element.value};
      case "option":
        return {selected: flag(element.selected)};
      case "link":
        return element.sheet?.href ? {href: element.sheet.href, onload: null} : {};
      case "style":
        return element.sheet?.disabled ? {media: "not all"} : {};
      case "img":
        if (element.currentSrc.startsWith("blob:")) return {src: picture(element)};
        // The page's address may have changed since the image was loaded.
        return element.currentSrc && !element.srcset && nameOf(element.parentElement ?? element) != "picture" ? {src: element.currentSrc} : {};
      case "canvas": {
        const url = picture(element);
        return url ? {style: `${element.style.cssText};background-image:url(${url});background-size:100% 100%`} : {};
      }
      case "iframe":
        return element.contentDocument?.body?.hasChildNodes() ? {srcdoc: page(element.contentDocument), src: null} : {};
    }
    return {};
  };

  const isLeftOut = (element, name) => unseen.has(name) || name == "base" ||
    name == "link" && hints.test(element.rel) && !element.sheet ||
    name == "meta" && (element.httpEquiv || element.hasAttribute("charset"));

  const children = parent => Array.from(childrenOf(parent), write).join("");

  const content = (element, name) => {
    const owner = element.ownerDocument;
    switch (name) {
      case "style":
        return element.namespaceURI == xhtml ? styleText(cssOf(element)) : escape(cssOf(element));
      case "textarea":
        return "\n" + escape(element.value ?? "");
      case "pre":
        return "\n" + children(element); // a parser drops the first line break
      case "iframe":
        return "";
      case "head":
        return `<meta charset="utf-8">${/^https?:/.test(owner.baseURI) ? `<base href="${escape(owner.baseURI.split("#")[0])}">` : ""}${children(element)}`;
      case "body":
        return children(element) + adopted(owner);
    }
    const root = shadowOf(element);
    return (root ? `<template shadowrootmode="open">${children(root)}${adopted(root)}</template>` : "") + children(element);
  };

  const write = node => {
    if (typeOf(node) == Node.TEXT_NODE) return escape(node.data);
    if (typeOf(node) != Node.ELEMENT_NODE) return "";
    const name = nameOf(node);
    if (isLeftOut(node, name)) return "";
    const attributes = new Map(Array.from(attributesOf(node), a => [a.name, a.value]));
    if (node.namespaceURI == xhtml) Object.entries(state(node, name)).forEach(([key, value]) => attributes.set(key, value));
    let tag = `<${name}`;
    for (const [key, value] of attributes) {
      if (value != null && !key.startsWith("on")) tag += ` ${key}="${escape(value)}"`;
    }
    return empty.has(name) ? `${tag}>` : `${tag}>${content(node, name)}</${name}>`;
  };

  const page = doc => (doc.compatMode == "CSS1Compat" ? "<!DOCTYPE html>" : "") + children(doc);
  const html = page(document).toWellFormed();
  return html.length > limit ? "" : html || "<html></html>";
}
