// The small pieces that screens share.

import { addressOf, go } from '../core/address.js';
import { h } from '../core/dom.js';
import { word } from '../core/format.js';

const PREVIEW_CHARS = 160;

const TONES = {
  good: ['LIVE', 'LEADER', 'CLEANED', 'CONFIRMED', 'PASSED', 'ERASED'],
  warn: ['CATCHING_UP', 'RECOVERING', 'PAUSED', 'PARKED', 'RETRYING', 'PENDING', 'NOT_CONFIRMED'],
  bad: ['OFFLINE', 'FAULTED', 'FAULTING', 'UNREACHABLE', 'DIVERGED', 'NOT_CLEANED', 'INCOMPLETE'],
};

export const link = (screen, name, text = name, parameters = {}) => h('a', { href: addressOf(screen, name, parameters) }, text);
export const tag = (text, tone = '') => h('span', { class: `badge ${tone}` }, text);
export const badge = (state) => tag(word(state), Object.keys(TONES).find((tone) => TONES[tone].includes(state)));
export const empty = (...text) => h('p', { class: 'empty' }, text);
export const muted = (...text) => h('p', { class: 'muted' }, text);
export const verdict = (tone, ...text) => h('p', { class: `verdict ${tone}` }, text);
export const card = (...children) => h('section', { class: 'card' }, children);
export const stack = (...children) => h('div', { class: 'stack' }, children);
export const bar = (...children) => h('div', { class: 'bar' }, children);
export const fields = (...children) => h('div', { class: 'fields' }, children);
export const heading = (title, text) => h('header', {}, h('h1', {}, title), h('p', {}, text));
export const field = (label, control) => h('label', { class: 'field' }, h('span', {}, label), control);
export const input = (name, attributes) => h('input', { name, autocomplete: 'off', spellcheck: 'false', ...attributes });
export const stat = (label, value) => h('div', { class: 'stat' }, h('span', {}, label), h('strong', {}, value));
export const submit = (label) => h('button', { class: 'primary' }, label);
export const checkbox = (name, value, label, checked) => h('label', { class: 'choice' }, h('input', { type: 'checkbox', name, value, checked }), label);

export function select(name, options, chosen) {
  return h('select', { name }, Object.entries(options).map(([value, text]) => h('option', { value, selected: value === chosen }, text)));
}

/** Labels and their values. Those with no value are left out. */
export function facts(values) {
  return h('dl', {}, Object.entries(values).map(([label, value]) => (value || value === 0) && [h('dt', {}, label), h('dd', {}, value)]));
}

/** The start of a text. If there is more, it ends in a mark that says how much. */
export function preview(text) {
  const shown = text.slice(0, PREVIEW_CHARS).replace(/\p{Cs}$/u, '');
  return [h('code', {}, shown), shown.length < text.length && h('span', { class: 'muted' }, `… (${text.length - shown.length} more characters)`)];
}

/** A text that is shown whole if it is short, and otherwise opens. */
export function expandable(text) {
  return text.length <= PREVIEW_CHARS ? preview(text) : h('details', {}, h('summary', {}, preview(text)), h('pre', {}, text));
}

/**
 * A title that starts with # is over numbers, and one with * over the column that gets the room.
 * `keyOf` names a row, so that it stays the same element when rows come and go.
 */
export function table(columns, items, cellsOf, keyOf = () => null) {
  const titles = columns.map((title) => title.replace(/^[#*]/, ''));
  const kinds = columns.map((title) => ({ '#': 'number', '*': 'wide' })[title[0]]);
  return h('table', {},
    h('thead', {}, h('tr', {}, titles.map((title, i) => h('th', { class: kinds[i] }, title)))),
    h('tbody', {}, items.map((item, row) => h('tr', { key: keyOf(item) },
      cellsOf(item, row).map((cell, i) => h('td', { class: kinds[i], 'data-title': titles[i] }, h('div', {}, cell)))))));
}

/** A list of names beside a detail pane. `noteOf` may add something after a name. */
export function picker(screen, names, chosen, noteOf = () => null, parameters = {}) {
  return h('ul', { class: 'picker' }, names.map((name) => h('li', { key: name },
    h('a', { href: addressOf(screen, name, parameters), 'aria-current': name === chosen && 'true' }, name, ' ', noteOf(name)))));
}

/** A form that only leads to an address, which `addressFor` makes from its values. */
export function searchForm(addressFor, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    go(addressFor(Object.fromEntries(new FormData(event.target))));
  };
  return h('form', { onsubmit }, children);
}
