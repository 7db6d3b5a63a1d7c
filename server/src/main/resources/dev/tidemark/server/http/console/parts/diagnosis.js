// Says in a sentence who is holding a policy up.

import { count, plural, seconds, time, word } from '../core/format.js';

/** A wait shorter than this is not worth blaming anyone for. */
const SLOW_SECONDS = 0.05;

const greatest = (counts) => [...counts].reduce((best, next) => (next[1] > best[1] ? next : best), [null, 0]);

/** Gives `{tone, culprit, text}`. The text follows the culprit's name, if there is one. */
export function diagnose(entry, waits, propagators) {
  if (!entry.totals) {
    return { tone: 'bad', text: 'There is no leader, so no write can commit, and who would hold one up is not known.' };
  }
  const blame = (tone, culprit, text) => ({ tone, culprit, text });
  const needed = [...entry.down.filter((name) => entry.policy.all.includes(name)), ...lackingVotes(entry)];
  if (needed.length > 0) {
    const { state, fault } = propagators.get(needed[0]);
    const fate = entry.policy.whenDown === 'REJECT' ? 'refused' : 'stored but answered unsatisfied';
    return blame('bad', needed[0], `is ${word(state)}${fault ? ` at position ${fault.position}` : ''}, so writes are ${fate}.`);
  }
  if (!waits) {
    return { tone: 'idle', text: 'Measuring…' };
  }
  if (waits.refused > 0) {
    return { tone: 'bad', text: `It has just refused ${plural(waits.refused, 'write')}, while a propagator was down.` };
  }
  if (waits.unsatisfied > 0) {
    const [name, missed] = greatest(waits.missed);
    return name
      ? blame('bad', name, `did not pass ${count(missed)} of the last ${plural(waits.ended, 'write')}, which ended unsatisfied.`)
      : { tone: 'bad', text: `Too few nodes applied ${plural(waits.unsatisfied, 'write')} in time.` };
  }
  const held = seconds(entry.oldestHeld);
  const [last, times] = greatest(waits.passedLast);
  if (held >= SLOW_SECONDS && held > 2 * (waits.mean ?? 0)) {
    const [slowest] = entry.waitingFor.map((name) => propagators.get(name)).filter(Boolean).sort((a, b) => b.lag - a.lag);
    const writes = `${plural(entry.held, 'write')}, the oldest for ${time(held)}`;
    return slowest
      ? blame('warn', slowest.name, `is holding up ${writes}. It is ${word(slowest.state)}, ${count(slowest.lag)} behind.`)
      : { tone: 'warn', text: `Replication is holding up ${writes}.` };
  }
  if (waits.mean >= SLOW_SECONDS) {
    const share = (part) => `the last to pass ${Math.round((100 * part) / waits.ended)}% of them, and they waited ${time(waits.mean)} on average.`;
    return last && times >= waits.replicasLast
      ? blame('warn', last, `is holding up writes. It was ${share(times)}`)
      : { tone: 'warn', text: `Replication is holding up writes. It was ${share(waits.replicasLast)}` };
  }
  return waits.ended > 0
    ? { tone: 'good', text: `Nothing is holding writes up. They wait ${time(waits.mean)} on average.` }
    : { tone: 'idle', text: `No wait has ended in the last ${time(Math.max(1, Math.round(waits.span)))}.` };
}

/** Those of `anyOf` that are down, if too few remain. */
function lackingVotes({ policy, down }) {
  const lost = policy.anyOf.filter((name) => down.includes(name));
  return policy.anyOf.length - lost.length < policy.any ? lost : [];
}
