// The first screen: what is wrong, and why is my write slow?

import { h } from '../core/dom.js';
import { UNKNOWN, count, namedBy, rule, seconds, time, word } from '../core/format.js';
import { lastMinute, watchStatus } from '../core/status.js';
import { badges, findings } from '../parts/condition.js';
import { diagnose } from '../parts/diagnosis.js';
import { colour, plot, swatch } from '../parts/plot.js';
import { between, entryOf, recent } from '../parts/waits.js';
import { card, empty, heading, link, muted, stat, table, verdict } from '../parts/widgets.js';

const URGENCY = { bad: 0, warn: 1, good: 2, idle: 2 };

export function overview({ signal }) {
  return [
    heading('Why is my write slow?', 'Trouble comes first. Then each policy, and who its writes waited for in the last ten seconds.'),
    watchStatus(signal).view((status) => {
      const samples = lastMinute();
      const propagators = new Map(status.propagators.map((one) => [one.name, one]));
      const policies = status.policies.map((entry) => {
        const waits = recent(samples, entry.policy.name);
        return { entry, waits, ...diagnose(entry, waits, propagators) };
      }).sort((a, b) => URGENCY[a.tone] - URGENCY[b.tone]);
      return [
        troubleCard(status, policies),
        status.head === '0' && card(empty('The log is empty. ', link('append', '', 'Append an event'), ', and see its receipt.')),
        policies.map((one) => policyCard(one, propagators, samples)),
        policies.length === 0 && card(empty('There are no policies, so a write waits only for its commit. ', link('policies', '', 'Create a policy'))),
      ];
    }),
  ];
}

function troubleCard(status, policies) {
  const all = [
    ...status.nodes.filter((node) => node.role === 'UNREACHABLE').map(({ id }) => ({ tone: 'bad', text: [link('cluster', '', `Node ${id}`), ' does not answer.'] })),
    ...policies.map(({ entry, tone, culprit, text }) => ({ tone, text: [link('policies', entry.policy.name), ': ', culprit && `${culprit} `, text] })),
    ...status.propagators.flatMap((one) => findings(one).slice(0, 1).map(({ tone, text }) => ({ tone, text: [link('propagators', one.name), ': ', text] }))),
    ...status.warnings.map((text) => ({ tone: 'warn', text })),
  ].filter(({ tone }) => URGENCY[tone] < URGENCY.good).sort((a, b) => URGENCY[a.tone] - URGENCY[b.tone]);
  return all.length > 0 && h('section', { class: 'card trouble', key: ' trouble' }, h('h2', {}, 'Trouble'), all.map(({ tone, text }) => verdict(tone, text)));
}

function policyCard({ entry, waits, tone, culprit, text }, propagators, samples) {
  const { policy, totals } = entry;
  const members = namedBy(policy).map((name) => propagators.get(name));
  return h('section', { class: 'card', key: policy.name, 'aria-label': policy.name },
    h('div', { class: 'bar' },
      h('div', { class: 'grow' }, h('h2', {}, link('policies', policy.name)), muted(rule(policy))),
      stat('Writes/s', count(waits?.perSecond)),
      stat('Mean wait', waits?.ended ? time(waits.mean) : UNKNOWN),
      stat('Held', count(totals && entry.held)),
      stat('Unsatisfied', count(waits?.unsatisfied)),
      stat('Refused', count(waits?.refused))),
    verdict(tone, culprit && [link('propagators', culprit), ' '], text),
    h('div', { class: 'plots' }, waitPlot(policy.name, samples), members.length > 0 && lagPlot(members, samples)),
    members.length > 0 && table(['Propagator', 'Kind', 'State', '#Position', '#Lag', 'Passed last'], members, (one, i) => [
      [swatch(colour(i)), link('propagators', one.name)],
      word(one.kind),
      badges(one),
      count(one.position),
      count(one.lag),
      waits?.satisfied ? share((waits.passedLast.get(one.name) ?? 0) / waits.satisfied, colour(i)) : UNKNOWN,
    ], (one) => one.name),
    totals && muted(`Since this leader was elected: ${count(totals.satisfied)} satisfied, ${count(totals.unsatisfied)} unsatisfied, ${count(totals.refused)} refused.`));
}

function share(part, hue) {
  return [h('progress', { class: hue, 'aria-hidden': 'true', value: part.toFixed(2) }), `${Math.round(100 * part)}%`];
}

function waitPlot(policy, samples) {
  const oldest = (entry) => (entry?.totals ? seconds(entry.oldestHeld) : null);
  const series = [
    { colour: 'faint', label: 'oldest held', valueAt: (sample) => oldest(entryOf(sample, policy)) },
    { colour: 'ink', label: 'mean', valueAt: (sample, i) => between(samples[i - 1], sample, policy)?.mean ?? null },
  ];
  return plot({ title: 'Wait time', samples, series, least: 0.01, format: time });
}

function lagPlot(members, samples) {
  const lag = (one) => (one?.lag == null ? null : Number(one.lag));
  const series = members.map(({ name }, i) =>
    ({ colour: colour(i), label: name, valueAt: (sample) => lag(sample.status.propagators.find((one) => one.name === name)) }));
  return plot({ title: 'Lag, in positions', samples, series, least: 4, format: count });
}
