// Polls the cluster's status while a screen watches, and remembers the last minute of it.

import { call } from './api.js';

export const SPAN_MILLIS = 60_000;
const PERIOD_MILLIS = 1000;

/** Oldest first: `{at, status}`. */
let samples = [];

/** Calls `show(status, samples)` each second until `signal` ends it. Failures go to `notice`. */
export async function watch(signal, notice, show) {
  let failed = false;
  while (!signal.aborted) {
    try {
      if (!document.hidden) {
        const status = await call('Cluster/GetStatus');
        if (signal.aborted) {
          return;
        }
        const at = performance.now();
        samples = [...samples.filter((sample) => at - sample.at <= SPAN_MILLIS), { at, status }];
        show(status, samples);
        if (failed) {
          notice.show('');
        }
        failed = false;
      }
    } catch (error) {
      failed = true;
      notice.show(error.message, 'bad');
    }
    await new Promise((resolve) => setTimeout(resolve, PERIOD_MILLIS));
  }
}
