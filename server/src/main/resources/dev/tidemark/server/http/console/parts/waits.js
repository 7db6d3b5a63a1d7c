// Works out what happened under a policy from the leader's running totals.

import { seconds } from '../core/format.js';

const RECENT_MILLIS = 10_000;

export const entryOf = (sample, policy) => sample.status.policies.find((entry) => entry.policy.name === policy);

/** The waits that ended between two samples, or null if the totals started again meanwhile. */
export function between(earlier, later, policy) {
  const [from, to] = [earlier, later].map((sample) => sample && entryOf(sample, policy)?.totals);
  if (!from || !to || earlier.status.leader !== later.status.leader) {
    return null;
  }
  const gains = (map) => Object.entries(to[map]).map(([name, total]) =>
    [name, total - (Object.hasOwn(from[map], name) ? from[map][name] : 0)]);
  const satisfied = to.satisfied - from.satisfied;
  const unsatisfied = to.unsatisfied - from.unsatisfied;
  const refused = to.refused - from.refused;
  const waited = seconds(to.waited) - seconds(from.waited);
  const ended = satisfied + unsatisfied;
  const span = (later.at - earlier.at) / 1000;
  return Math.min(satisfied, unsatisfied, refused, waited) < 0 ? null : {
    satisfied,
    unsatisfied,
    refused,
    ended,
    span,
    perSecond: ended / span,
    mean: ended > 0 ? waited / ended : null,
    passedLast: new Map(gains('passedLast')),
    missed: new Map(gains('missed')),
    replicasLast: to.replicasLast - from.replicasLast,
  };
}

/** The waits of the last ten seconds, as far as they are known. That takes two readings from one leader. */
export function recent(samples, policy) {
  const last = samples.at(-1);
  return samples
    .filter((sample) => sample !== last && last.at - sample.at <= RECENT_MILLIS)
    .map((sample) => between(sample, last, policy))
    .find(Boolean) ?? null;
}
