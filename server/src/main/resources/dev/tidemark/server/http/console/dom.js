// Builds elements. Strings only ever become text nodes or attribute values, never markup.

export function h(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return build(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

/** Replaces the children. Lists are flattened, and null and false are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

/**
 * Like `fill`, but changes only what differs, so that focus and clicks survive. A button that is
 * equal to its successor keeps its old listener, so buttons that act differently must differ.
 */
export function update(element, ...children) {
  patchChildren(element, fill(element.cloneNode(false), children));
}

function patchChildren(old, next) {
  const [were, are] = [[...old.childNodes], [...next.childNodes]];
  are.forEach((child, i) => (were[i] ? patch(were[i], child) : old.append(child)));
  were.slice(are.length).forEach((child) => child.remove());
}

function patch(old, next) {
  if (old.isEqualNode(next)) {
    return;
  }
  if (old.nodeName !== next.nodeName || !(old instanceof Element) || old.nodeName === 'BUTTON') {
    old.replaceWith(next);
    return;
  }
  old.getAttributeNames().filter((name) => !next.hasAttribute(name)).forEach((name) => old.removeAttribute(name));
  next.getAttributeNames().forEach((name) => old.setAttribute(name, next.getAttribute(name)));
  patchChildren(old, next);
}

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') {
      element.addEventListener(name.replace(/^on/, ''), value);
    } else if (value != null && value !== false) {
      element.setAttribute(name, value === true ? '' : value);
    }
  }
  return fill(element, children);
}
