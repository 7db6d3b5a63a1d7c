// Says how a propagator is doing, in the same words on every screen.

import { count, duration, plural, seconds } from '../core/format.js';
import { badge, link, tag, verdict } from './widgets.js';

/** An event that is in the way for this long is worth a word. */
const STALL_SECONDS = 2;

const isStalled = ({ held }) => held !== undefined && (held.failures > 0 || seconds(held.heldFor) >= STALL_SECONDS);
const eventAt = (position) => link('event', position, `position ${count(position)}`);

export function badges(one) {
  return [
    badge(one.state),
    one.paused && one.state !== 'PAUSED' && badge('PAUSED'),
    one.rebuild?.newVersion && (one.rebuild.fault ? tag('new version stuck', 'bad') : tag('building', 'warn')),
    isStalled(one) && tag(one.held.failures > 0 ? 'retrying' : 'stalled', 'warn'),
    one.parked > 0 && tag(`${count(one.parked)} parked`, 'warn'),
  ];
}

/** What is wrong or under way, the worst first: each is `{tone, text}`. */
export function findings(one) {
  const { fault, rebuild, held, catchUp, replacement } = one;
  const found = (tone, ...text) => ({ tone, text });
  return [
    fault && found('bad', 'It has stopped on the event at ', eventAt(fault.position), `: ${fault.error}`),
    rebuild?.fault && found('bad', 'Its new version is stuck on the event at ', eventAt(rebuild.fault.position),
      `, so the old one still answers queries: ${rebuild.fault.error}`),
    one.deliveryError && found('bad', `It cannot deliver: ${one.deliveryError}`),
    one.paused && found('warn', 'It is paused.'),
    isStalled(one) && found('warn', 'The event at ', eventAt(held.position), ` has been in its way for ${duration(held.heldFor)}`,
      held.failures > 0 ? `, and has failed ${plural(held.failures, 'time')}: ${held.error}` : '.',
      held.nextTryIn && ` The next try is in ${duration(held.nextTryIn)}.`),
    one.parked > 0 && found('warn', `It has parked ${plural(one.parked, 'event')}, and gone on without.`),
    rebuild && !rebuild.fault && found('idle', rebuild.newVersion ? 'A new version is building while the old one answers queries' : 'It is building',
      `: at position ${count(rebuild.position)}, ${pace(rebuild)}.`),
    catchUp && !rebuild && !isStalled(one) && found('idle', `It is catching up: ${pace(catchUp)}.`),
    replacement && found('idle', 'It is taking the place of ', link('propagators', replacement.old), '.'),
  ].filter(Boolean);
}

export const verdicts = (one) => findings(one).map(({ tone, text }) => verdict(tone, text));

const pace = ({ eventsPerSecond, timeLeft }) => `${count(eventsPerSecond)} events a second${timeLeft ? `, ${duration(timeLeft)} left` : ''}`;
