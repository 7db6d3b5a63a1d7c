// The first screen: why is my write slow?

import { diagnose } from './diagnosis.js';
import { fill, h, update } from './dom.js';
import { count, namedBy, rule, seconds, time, word } from './format.js';
import { watch } from './monitor.js';
import { colour, plot, swatch } from './plot.js';
import { between, entryOf, recent } from './waits.js';
import { Notice, badge, card, empty, heading, link, stat, table } from './widgets.js';

export function overview(root, _, signal) {
  const notice = new Notice();
  const body = h('div', { class: 'stack' });
  fill(root, heading('Why is my write slow?', 'Each policy, and who its writes waited for in the last ten seconds.'), notice.element, body);
  watch(signal, notice, (status, samples) => {
    const propagators = new Map(status.propagators.map((one) => [one.name, one]));
    update(body, status.policies.length > 0
      ? status.policies.map((entry) => policyCard(entry, propagators, samples))
      : card(empty('There are no policies, so a write waits only for its commit. ', link('policies', '', 'Create a policy'))));
  });
}

function policyCard(entry, propagators, samples) {
  const { policy } = entry;
  const waits = recent(samples, policy.name);
  const { tone, culprit, text } = diagnose(entry, waits, propagators);
  const members = namedBy(policy).map((name) => propagators.get(name));
  return h('section', { class: 'card', 'aria-label': policy.name },
    h('div', { class: 'bar' },
      h('div', { class: 'grow' }, h('h2', {}, link('policies', policy.name)), h('p', { class: 'muted' }, rule(policy))),
      stat('Writes/s', count(waits?.perSecond ?? 0)),
      stat('Mean wait', waits?.ended ? time(waits.mean) : '–'),
      stat('Held', count(entry.held)),
      stat('Unsatisfied', count(waits?.unsatisfied ?? 0))),
    h('p', { class: `verdict ${tone}` }, culprit && [link('propagators', culprit), ' '], text),
    h('div', { class: 'plots' }, waitPlot(policy.name, samples), members.length > 0 && lagPlot(members, samples)),
    members.length > 0 && table(['Propagator', 'Kind', 'State', '#Position', '#Lag', 'Passed last'], members.map((one, i) => [
      [swatch(colour(i)), link('propagators', one.name)],
      word(one.kind),
      [badge(one.state), one.parked > 0 && h('span', { class: 'badge warn' }, `${count(one.parked)} parked`)],
      count(one.position),
      count(one.lag),
      share(waits?.satisfied ? (waits.passedLast.get(one.name) ?? 0) / waits.satisfied : 0, colour(i)),
    ])));
}

function share(part, hue) {
  return [h('progress', { class: hue, value: part.toFixed(2) }), `${Math.round(100 * part)}%`];
}

function waitPlot(policy, samples) {
  const means = samples.slice(1).map((sample, i) => [sample.at, between(samples[i], sample, policy)?.mean ?? null]);
  const oldest = samples.map((sample) => [sample.at, seconds(entryOf(sample, policy)?.oldestHeld)]);
  const series = [{ colour: 'faint', label: 'oldest held', points: oldest }, { colour: 'strong', label: 'mean', points: means }];
  return plot({ title: 'Wait time', series, now: samples.at(-1).at, least: 0.01, format: time });
}

function lagPlot(members, samples) {
  const lag = (sample, name) => Number(sample.status.propagators.find((one) => one.name === name)?.lag ?? 0);
  const series = members.map(({ name }, i) => ({ colour: colour(i), points: samples.map((sample) => [sample.at, lag(sample, name)]) }));
  return plot({ title: 'Lag, in positions', series, now: samples.at(-1).at, least: 4, format: count });
}
