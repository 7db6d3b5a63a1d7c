// Polls the cluster's status while a screen watches, and remembers the last minute of it.

import { call } from './api.js';
import { currentVisit } from './log.js';
import { PERIOD_MILLIS, POLL_PATIENCE_MILLIS, Resource } from './resource.js';

export const SPAN_MILLIS = 60_000;

/** All of one log, and oldest first: `{at, status}`. */
let samples = [];

export const lastMinute = () => samples;

export async function fetchStatus() {
  const visit = currentVisit();
  const status = await call('Cluster/GetStatus', {}, POLL_PATIENCE_MILLIS);
  if (!status.leader) {
    // Only a leader knows who is attached and how far they have come.
    status.propagators = status.propagators.map((one) =>
      ({ ...one, state: one.state === 'OFFLINE' ? 'UNKNOWN' : one.state, position: null, lag: null }));
  }
  const at = Date.now();
  if (visit === currentVisit()) {
    samples = [...samples.filter((sample) => sample.status.logId === status.logId && sample.at < at && at - sample.at <= SPAN_MILLIS), { at, status }];
  }
  return status;
}

export const watchStatus = (signal) => new Resource(fetchStatus, signal, PERIOD_MILLIS);
