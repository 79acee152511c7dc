// Building and updating elements. Strings only ever become text nodes or attribute values.

const SVG = "http://www.w3.org/2000/svg";

/** h("a.button", { href }, "text"). Attributes are optional; null and false leave things out. */
export function h(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  return fill(element, content);
}

export const svg = (tag, ...content) => fill(document.createElementNS(SVG, tag), content);

const isPresent = (value) => value !== null && value !== undefined && value !== false;
const nodesOf = (content) =>
  [content]
    .flat(Infinity)
    .filter(isPresent)
    .map((child) => (child instanceof Node ? child : new Text(child)));

function fill(element, content) {
  const attributes = content[0]?.constructor === Object ? content.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (isPresent(value)) element.setAttribute(name, value === true ? "" : value);
  }
  for (const node of nodesOf(content)) element.append(node);
  return element;
}

/**
 * Gives `parent` this content, changing elements in place so that focus, scrolling and a click
 * in progress survive. Elements with another `data-key` are replaced. Of handlers, only
 * `onclick` is carried over, so forms stay outside of what is patched.
 */
export function patch(parent, content) {
  const nodes = nodesOf(content);
  const previous = [...parent.childNodes];
  nodes.forEach((fresh, index) => {
    const old = previous[index];
    if (!old) parent.append(fresh);
    else if (old.nodeName !== fresh.nodeName || old.dataset?.key !== fresh.dataset?.key) {
      old.replaceWith(fresh);
    } else if (old instanceof Element) {
      copyAttributes(old, fresh);
      patch(old, [...fresh.childNodes]);
    } else if (old.data !== fresh.data) old.data = fresh.data;
  });
  for (const old of previous.slice(nodes.length)) old.remove();
}

function copyAttributes(old, fresh) {
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) === value) continue;
    if (name === "style")
      old.style.cssText = value; // the page's policy forbids the attribute
    else old.setAttribute(name, value);
  }
  old.onclick = fresh.onclick;
}
