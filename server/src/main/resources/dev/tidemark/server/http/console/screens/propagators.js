// Lists propagators, and shows one with what can be done to it.

import { call } from '../core/api.js';
import { h } from '../core/dom.js';
import { count, duration, seconds, word } from '../core/format.js';
import { watchStatus } from '../core/status.js';
import { badges, verdicts } from '../parts/condition.js';
import { Notice } from '../parts/notice.js';
import { poisonCard } from '../parts/poison.js';
import { bar, card, empty, facts, heading, link, stack, stat, table } from '../parts/widgets.js';

const policyLinks = (one) => one.policies.map((name, i) => [i > 0 && ', ', link('policies', name)]);

export function propagators({ name, signal }) {
  const status = watchStatus(signal);
  return [
    heading('Propagators', 'Projections, subscriptions, webhooks and groups. Open one to see its poison events.'),
    name === '' ? card(status.view(summary)) : stack(link('propagators', '', '← All propagators'), detail(name, status), poisonCard(name, signal)),
  ];
}

function summary({ propagators: all }) {
  return all.length === 0 ? empty('There are no propagators yet.')
    : table(['Name', 'Kind', 'State', '#Position', '#Lag', 'Policies'], all, (one) =>
      [link('propagators', one.name), word(one.kind), badges(one), count(one.position), count(one.lag), policyLinks(one)], (one) => one.name);
}

function detail(name, status) {
  const notice = new Notice();
  const button = (method, done) => notice.button(method, async () => {
    await call(`Propagators/${method}`, { name });
    await status.load();
    return { text: done };
  });
  return card(status.view(({ propagators: all }) => {
    const one = all.find((each) => each.name === name);
    return !one ? empty(`There is no propagator “${name}”.`) : [
      bar(h('h2', {}, name), h('span', { class: 'grow' }, badges(one)), stat('Position', count(one.position)), stat('Lag', count(one.lag)),
        one.paused ? button('Resume', 'Resumed.') : button('Pause', 'Paused.')),
      verdicts(one),
      settings(one),
    ];
  }), notice.element);
}

function settings(one) {
  const { filter, options } = one;
  const isProjection = one.kind === 'PROJECTION';
  const retryFor = options?.retryFor;
  return facts({
    Kind: isProjection ? [link('projections', one.name, 'projection'), ' (', link('query', one.name, 'query it'), ')'] : word(one.kind),
    Policies: one.policies.length > 0 && policyLinks(one),
    Streams: filter && [...filter.streams, ...filter.streamPrefixes.map((prefix) => `${prefix}*`)].join(', '),
    Types: filter?.types.join(', '),
    Target: one.url,
    'On a poison event': one.onError === 'PARK' ? 'it parks it and goes on' : 'it stops',
    'Retries a failure': retryFor?.forever ? 'for ever' : seconds(retryFor?.duration) > 0 && `for ${duration(retryFor.duration)}`,
    'Handler timeout': seconds(options?.handlerTimeout) > 0 && duration(options.handlerTimeout),
    'Streams side by side': options?.parallel > 1 && count(options.parallel),
    'Told of erasures': filter && (filter.erasures ? 'yes' : 'no'),
    'Late events dropped': one.lateEvents > 0 && count(one.lateEvents),
  });
}
