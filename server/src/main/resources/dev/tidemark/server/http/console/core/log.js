// Which log the page is in. Calls, addresses and drafts all go by it, so work that has waited for
// something must not go on in another: it waits again, until its own log is back.

export const DEFAULT_LOG = 'default';

/** One stay in one log. */
let visit = { log: DEFAULT_LOG };
const waiting = [];

export const currentLog = () => visit.log;
export const currentVisit = () => visit;
export const isLogName = (name) => /^[a-z0-9][a-z0-9_-]{0,63}$/.test(name);

export function enterLog(log) {
  if (log === visit.log) return;
  visit = { log };
  waiting.splice(0).forEach((wake) => wake());
}

/** Ends as the promise does, but only while the page is in the log that it is in now. */
export function inThisLog(promise) {
  const { log } = visit;
  return promise.finally(async () => {
    while (visit.log !== log) await new Promise((wake) => waiting.push(wake));
  });
}

/** For the check before a change, which is called off if the user has left the log, and not made on their return. */
export async function beforeChange(check) {
  const began = visit;
  const result = await check;
  if (visit !== began) throw new Error('Nothing was changed, because you had left this log.');
  return result;
}
