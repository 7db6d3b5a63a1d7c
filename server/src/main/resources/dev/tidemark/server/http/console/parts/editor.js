// An editor for JavaScript that belongs to a form, and can show an error at its line.

import '../lib/codemirror.js';
import '../lib/codemirror-javascript.js';
import '../lib/codemirror-brackets.js';
import { h } from '../core/dom.js';

const { CodeMirror } = globalThis;

export class Editor {
  #view;
  #marked = null;

  constructor(name, source) {
    const value = h('input', { type: 'hidden', name, value: source });
    this.element = h('div', { class: 'editor' }, value);
    this.#view = CodeMirror(this.element, {
      value: source,
      mode: 'javascript',
      lineNumbers: true,
      lineWrapping: true,
      matchBrackets: true,
      viewportMargin: Infinity,
      screenReaderLabel: 'Source',
      extraKeys: { Tab: false, 'Shift-Tab': false },
    });
    this.#view.on('change', () => {
      value.value = this.#view.getValue();
      this.mark(0);
      value.dispatchEvent(new Event('input', { bubbles: true }));
    });
    // It can measure its lines only once it is on the page.
    new ResizeObserver(() => requestAnimationFrame(() => this.#view.refresh())).observe(this.element);
  }

  /** Lines count from 1, and 0 marks none. */
  mark(line, text = '') {
    if (this.#marked?.line === line && this.#marked.text === text) return;
    if (this.#marked) {
      this.#view.removeLineClass(this.#marked.handle, 'wrap', 'wrong');
      this.#marked.note.clear();
    }
    const handle = line > 0 && this.#view.addLineClass(Math.min(line, this.#view.lineCount()) - 1, 'wrap', 'wrong');
    this.#marked = handle ? { line, text, handle, note: this.#view.addLineWidget(handle, h('p', { class: 'line-note' }, text)) } : null;
  }
}

/** The line that the error of a poison event names, or 0. */
export const lineOf = (error) => Number(/\(line (\d+)\)$/.exec(error)?.[1] ?? 0);
