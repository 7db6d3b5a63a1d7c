// A text area with line numbers, one of which can be marked as wrong.

import { fill, h } from './dom.js';

export class Editor {
  #gutter = h('div', { class: 'gutter', 'aria-hidden': 'true' });
  #text;

  constructor(name, source) {
    this.#text = h('textarea', { name, 'aria-label': 'Source', wrap: 'off', spellcheck: 'false', oninput: () => this.mark(0) }, source);
    this.element = h('div', { class: 'editor' }, this.#gutter, this.#text);
    this.mark(0);
  }

  /** Lines count from 1, and 0 marks none. */
  mark(wrong) {
    const lines = this.#text.value.split('\n');
    this.#text.rows = Math.max(14, lines.length + 1);
    fill(this.#gutter, lines.map((_, i) => h('div', { class: i + 1 === wrong && 'wrong' }, i + 1)));
    this.#gutter.querySelector('.wrong')?.scrollIntoView({ block: 'nearest' });
  }
}
