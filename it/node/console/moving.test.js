// A log on some of the nodes, seen through another.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { CLUSTER, api, checkViews, follow, inLog, open, page, press, see, until, write } from './browser.js';

const [first, second, third] = CLUSTER;

test('a log is created on a chosen node, moved, and read through a node that never held it', async () => {
  await until(() => api('Cluster/GetStatus', {}, first).then(({ featureLevel }) => featureLevel >= 7, () => false));
  await open('logs', '', first.url);
  await page.getByText('New log').click();
  await page.getByLabel('Name, of').fill('acme');
  await page.getByLabel(second.id, { exact: true }).check();
  await press('Create');
  await see('.notice.good', `Created “acme” on ${second.id}.`);
  await api('Streams/Append', write('order-1', 'Placed', {}), inLog('acme', first));

  await follow('Move or delete acme');
  await page.getByLabel('From node').selectOption(second.id);
  await page.getByLabel('To node').selectOption(third.id);
  await press('Move');
  await see('.notice.good', `Moved “acme” from ${second.id} to ${third.id}`);
  assert.deepEqual((await api('Logs/ListLogs', {}, first)).logs[1].nodes, [third.id]);
  await checkViews('moving');

  await follow('acme');
  await follow('Streams');
  await see('td', 'Placed');
  await api('Logs/DeleteLog', { name: 'acme' }, first);
  await see('h1', 'No such log');
});
