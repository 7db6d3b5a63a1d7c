// Builds elements. Strings only ever become text nodes or attribute values, never markup.

import { restoreFocus } from './focus.js';

/** Each element's listeners and other properties, which `update` carries over. */
const PROPERTIES = new WeakMap();

/** These belong to the user or to the keeping of focus, so `update` leaves them. */
const KEPT_ATTRIBUTES = ['open', 'tabindex', 'aria-disabled'];

/** A function or an object among the attributes becomes a property. `key` names an item of a list. */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  const properties = {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value instanceof Object) {
      properties[name] = value;
    } else if (value != null && value !== false) {
      element.setAttribute(name === 'key' ? 'data-key' : name, value === true ? '' : value);
    }
  }
  PROPERTIES.set(element, properties);
  element.append(...listOf(children));
  return Object.assign(element, properties);
}

const listOf = (children) => children.flat(Infinity).filter((child) => child != null && child !== false && child !== '');

/** Replaces the children. Lists are flattened, and null and false are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...listOf(children));
  restoreFocus();
  return element;
}

/** Like `fill`, but changes only what differs, so that focus, selections and clicks survive. */
export function update(element, ...children) {
  patchChildren(element, h('div', {}, children));
  restoreFocus();
}

const kindOf = (node) => `${node.nodeName} ${node.dataset?.key ?? ''}`;

function patchChildren(old, next) {
  const unused = Map.groupBy([...old.childNodes], kindOf);
  const wanted = [...next.childNodes].map((child) => {
    const match = unused.get(kindOf(child))?.shift();
    return match ? patch(match, child) : child;
  });
  [...unused.values()].flat().forEach((child) => child.remove());
  wanted.forEach((child, i) => old.childNodes[i] === child || old.insertBefore(child, old.childNodes[i] ?? null));
}

function patch(old, next) {
  if (!(old instanceof Element)) {
    if (old.data !== next.data) old.data = next.data;
    return old;
  }
  for (const name of old.getAttributeNames()) {
    if (!next.hasAttribute(name) && !KEPT_ATTRIBUTES.includes(name)) old.removeAttribute(name);
  }
  for (const name of next.getAttributeNames()) {
    if (old.getAttribute(name) !== next.getAttribute(name)) old.setAttribute(name, next.getAttribute(name));
  }
  Object.assign(old, PROPERTIES.get(next));
  // A custom element draws its own children.
  if (!old.localName.includes('-')) patchChildren(old, next);
  return old;
}
