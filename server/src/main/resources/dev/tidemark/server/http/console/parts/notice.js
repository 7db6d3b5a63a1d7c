// Runs what the user asks for, and shows how it ended next to where it was asked.

import { fill, h } from '../core/dom.js';
import { currentLog } from '../core/log.js';

export class Notice {
  element = h('div', { class: 'notice', role: 'status' });
  #busy = false;

  /** `news` is `{text, tone}`, or null for nothing. The text may hold elements, if a plain `summary` stands beside it. */
  show(news) {
    this.element.className = `notice ${news?.tone ?? ''}`;
    fill(this.element, news?.text);
  }

  /** The action may return news. One runs at a time, and its `control` keeps the focus meanwhile. */
  async run(action, control) {
    if (this.#busy) return;
    this.#busy = true;
    this.show(null);
    control?.setAttribute('aria-disabled', 'true');
    const origin = { title: document.title.replace(/ · Tidemark$/, ''), address: location.hash };
    let news;
    try {
      news = await action();
    } catch (error) {
      news = error.isInDoubt
        ? { tone: 'warn', text: `It is not known whether this took effect. ${error.message}` }
        : { tone: 'bad', text: error.message };
    }
    this.#busy = false;
    control?.removeAttribute('aria-disabled');
    if (this.element.isConnected) this.show(news);
    else if (news) showLate(news, origin);
  }

  /** With a `question`, it asks before it acts. */
  button(label, action, question) {
    const onclick = (event) => {
      if (!question || confirm(question)) this.run(action, event.currentTarget);
    };
    return h('button', { type: 'button', class: question && 'danger', onclick }, label);
  }

  form(action, ...children) {
    const onsubmit = (event) => {
      event.preventDefault();
      this.run(() => action(new FormData(event.target)), event.submitter);
    };
    return h('form', { onsubmit }, children);
  }
}

/** For an action that ends after the user has left its screen. */
function showLate({ tone = '', text, summary = text }, { title, address }) {
  const late = h('p', { class: `notice ${tone}`, role: 'alert', 'data-log': currentLog() }, h('a', { href: address }, title), ': ', summary, ' ',
    h('button', { type: 'button', onclick: () => late.remove() }, 'Dismiss'));
  document.querySelector('#late').append(late);
}

/** What came late in another log stays out of sight until that log is back. */
export function showLateOfThisLog() {
  for (const late of document.querySelector('#late').children) late.hidden = late.dataset.log !== currentLog();
}
