// The one way in which screens load something, keep it fresh, and show that it is old or has failed.

import { h, update } from './dom.js';
import { clockTime } from './format.js';

export const PERIOD_MILLIS = 1000;

/** A polled call is given up after this, so that polling goes on when a node hangs. */
export const POLL_PATIENCE_MILLIS = 5000;

const OLD_AFTER_MILLIS = 2500;
const AGEING_MILLIS = 200;

export const pause = (millis) => new Promise((resolve) => setTimeout(resolve, millis));

export class Resource {
  /** Undefined until the first answer. A failure leaves the last answer in place. */
  value;
  error = null;

  #fetch;
  #signal;
  #period;
  #listeners = [];
  #asked = 0;
  #shown = 0;
  #answeredAt = Date.now();

  /** With a `period` it loads again and again while the page is visible. `signal` ends all of it. */
  constructor(fetch, signal, period = 0) {
    this.#fetch = fetch;
    this.#signal = signal;
    this.#period = period;
    if (period > 0) {
      const ageing = setInterval(() => this.isOld && this.#tell(false), AGEING_MILLIS);
      signal.addEventListener('abort', () => clearInterval(ageing));
    }
    this.#run();
  }

  async #run() {
    do {
      await Promise.all([(!document.hidden || this.#asked === 0) && this.load(), pause(this.#period)]);
    } while (this.#period > 0 && !this.#signal.aborted);
  }

  /** An answer is dropped if that of a later load has come first. */
  async load() {
    const turn = ++this.#asked;
    const outcome = await this.#fetch().then((value) => ({ value, error: null }), (error) => ({ error }));
    if (turn > this.#shown) {
      this.#shown = turn;
      Object.assign(this, outcome);
      if (!outcome.error) this.#answeredAt = Date.now();
      this.#tell(!outcome.error);
    }
  }

  /** Whether the value should have been replaced by now. */
  get isOld() {
    return this.#period > 0 && (this.error !== null || Date.now() - this.#answeredAt > this.#period + OLD_AFTER_MILLIS - PERIOD_MILLIS);
  }

  get answeredAt() {
    return this.#answeredAt;
  }

  /** The listener is told whether there is a new value. */
  onChange(listener) {
    this.#listeners.push(listener);
    listener(this.value !== undefined);
  }

  #tell(isNew) {
    if (!this.#signal.aborted) this.#listeners.forEach((listener) => listener(isNew));
  }

  /** An element that shows `render(value)`, and says when that is missing or old. */
  view(render) {
    const [state, content] = [h('div', { role: 'status' }), h('div', { class: 'stack content' })];
    const element = h('div', { class: 'stack resource' }, state, content);
    this.onChange((isNew) => {
      element.classList.toggle('old', this.isOld);
      update(state, this.#state());
      if (isNew) update(content, render(this.value));
    });
    return element;
  }

  #state() {
    if (this.value !== undefined) {
      return this.isOld && h('p', { class: 'notice warn' },
        `This is old: it shows how things stood at ${clockTime(this.#answeredAt)}. `, this.error?.message);
    }
    return this.error
      ? h('p', { class: 'notice bad' }, this.error.message, ' ',
        this.#period === 0 && this.error.isInDoubt && h('button', { type: 'button', onclick: () => this.load() }, 'Try again'))
      : h('p', { class: 'empty' }, 'Loading…');
  }
}
