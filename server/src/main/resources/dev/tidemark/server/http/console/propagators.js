// Lists propagators, and pauses one or deals with its poison events.

import { call } from './api.js';
import { fill, h, update } from './dom.js';
import { count, seconds, time, word } from './format.js';
import { watch } from './monitor.js';
import { Notice, badge, card, empty, heading, link, stat, table } from './widgets.js';

export function propagators(root, name, signal) {
  const notice = new Notice();
  const list = card();
  const detail = name ? new Detail(name) : null;
  fill(root, heading('Propagators', 'Projections, subscriptions, webhooks and groups. Open one to see its poison events.'),
    notice.element, h('div', { class: 'stack' }, detail?.element, list));
  watch(signal, notice, (status) => {
    update(list, status.propagators.length > 0 ? summary(status.propagators) : empty('There are no propagators yet.'));
    detail?.show(status.propagators.find((one) => one.name === name));
  });
}

function summary(all) {
  return table(['Name', 'Kind', 'State', '#Position', '#Lag', '#Parked', 'Policies'], all.map((one) => [
    link('propagators', one.name), word(one.kind), badge(one.state), count(one.position), count(one.lag), count(one.parked), one.policies.join(', '),
  ]));
}

/** One propagator, with what can be done to it. */
class Detail {
  #notice = new Notice();
  #figures = h('div', { class: 'bar grow' });
  #controls = h('div');
  #news = h('div');
  #poison = h('div');
  #name;

  constructor(name) {
    this.#name = name;
    this.element = card(h('div', { class: 'bar' }, this.#figures, this.#controls), this.#news, this.#notice.element, this.#poison);
  }

  show(one) {
    if (!one) {
      update(this.#figures, empty(`There is no propagator “${this.#name}”.`));
      [this.#controls, this.#news, this.#poison].forEach((part) => fill(part));
      return;
    }
    update(this.#figures, h('h2', {}, one.name), h('span', { class: 'grow' }, badge(one.state)),
      stat('Position', count(one.position)), stat('Lag', count(one.lag)));
    update(this.#controls, one.state === 'PAUSED' ? this.#button('Resume', {}, 'Resumed.') : this.#button('Pause', {}, 'Paused.'));
    update(this.#news,
      one.deliveryError !== '' && h('p', { class: 'verdict bad' }, one.deliveryError),
      one.rebuild && h('p', { class: 'verdict warn' }, rebuilding(one.rebuild)));
    call('Propagators/ListPoison', { name: one.name }).then(
      ({ events }) => update(this.#poison, events.length > 0 ? this.#poisonTable(events) : empty('It has no poison events.')),
      (error) => update(this.#poison, empty(error.message)));
  }

  #poisonTable(events) {
    return table(['#Position', 'Stream', 'Type', 'State', 'Error', ''], events.map(({ position, stream, type, state, error, newVersion }) => [
      count(position), link('streams', stream), type, [badge(state), newVersion && badge('NEW_VERSION')], h('code', {}, error),
      (state === 'FAULTING' || state === 'PARKED') && h('div', { class: 'actions' },
        this.#button('Retry', { position }, `Position ${position} is being tried again.`),
        this.#button('Skip', { position }, `Skipped position ${position}.`, `Skip position ${position}? ${this.#name} will never apply it.`)),
    ]));
  }

  #button(method, request, done, question) {
    const act = async () => {
      if (method === 'Retry') {
        const { warning } = await call('Projections/PreviewRebuild', { name: this.#name, retry: request.position });
        if (warning && !confirm(`Warning: ${warning}. Retry anyway?`)) throw new Error('Not retried.');
      }
      await call(`Propagators/${method}`, { name: this.#name, ...request });
      return done;
    };
    return Object.assign(this.#notice.button(method, act, question), { value: JSON.stringify(request) });
  }
}

function rebuilding({ newVersion, position, eventsPerSecond, timeLeft }) {
  const left = timeLeft ? `, ${time(seconds(timeLeft))} left` : '';
  return `Building${newVersion ? ' a new version' : ''}: at position ${count(position)}, ${count(eventsPerSecond)} events a second${left}.`;
}
