// The pieces that screens share.

import { fill, h } from './dom.js';
import { word } from './format.js';

const TONES = {
  LIVE: 'good', LEADER: 'good', CATCHING_UP: 'warn', RECOVERING: 'warn', PAUSED: 'warn', PARKED: 'warn',
  RETRYING: 'warn', OFFLINE: 'bad', FAULTED: 'bad', FAULTING: 'bad', UNREACHABLE: 'bad',
  DIVERGED: 'bad',
};

export const route = (screen, name) => `#/${screen}${name ? `/${encodeURIComponent(name)}` : ''}`;
export const link = (screen, name, text = name) => h('a', { href: route(screen, name) }, text);
export const badge = (state) => h('span', { class: `badge ${TONES[state] ?? ''}` }, word(state));
export const empty = (...text) => h('p', { class: 'empty' }, text);
export const card = (...children) => h('section', { class: 'card' }, children);
export const heading = (title, text) => h('header', {}, h('h1', {}, title), h('p', {}, text));
export const field = (label, control) => h('label', { class: 'field' }, h('span', {}, label), control);
export const input = (name, attributes) => h('input', { name, autocomplete: 'off', spellcheck: 'false', ...attributes });
export const stat = (label, value) => h('div', { class: 'stat' }, h('span', {}, label), h('strong', {}, value));
export const submit = (label) => h('button', { class: 'primary' }, label);

export function select(name, options, chosen) {
  return h('select', { name }, Object.entries(options).map(([value, text]) => h('option', { value, selected: value === chosen }, text)));
}

/** A column whose title starts with # holds numbers. */
export function table(columns, rows) {
  const align = (index) => ({ class: columns[index].startsWith('#') ? 'number' : null });
  return h('table', {},
    h('thead', {}, h('tr', {}, columns.map((title, i) => h('th', align(i), title.replace(/^#/, ''))))),
    h('tbody', {}, rows.map((cells) => h('tr', {}, cells.map((cell, i) => h('td', align(i), cell))))));
}

/** A list of names beside a detail pane. */
export function picker(screen, names, chosen) {
  return h('ul', { class: 'picker' }, names.map((name) =>
    h('li', {}, h('a', { href: route(screen, name), 'aria-current': name === chosen && 'true' }, name))));
}

/** Runs actions, and shows how the last one ended next to where it was asked for. */
export class Notice {
  element = h('p', { class: 'notice', role: 'status' });

  show(text, tone = '') {
    this.element.className = `notice ${tone}`;
    fill(this.element, text || null);
  }

  /** The action may return a text to show. `control` is disabled meanwhile. */
  async run(action, control) {
    this.show('');
    control?.toggleAttribute('disabled', true);
    try {
      this.show(await action(), 'good');
    } catch (error) {
      this.show(error.message, 'bad');
    } finally {
      control?.toggleAttribute('disabled', false);
    }
  }

  /** With a `question`, it asks before it acts. */
  button(label, action, question) {
    const onclick = (event) => (!question || confirm(question)) && this.run(action, event.currentTarget);
    return h('button', { type: 'button', class: question ? 'danger' : null, onclick }, label);
  }

  form(action, ...children) {
    const onsubmit = (event) => {
      event.preventDefault();
      this.run(() => action(new FormData(event.target)), event.submitter);
    };
    return h('form', { onsubmit }, children);
  }
}
