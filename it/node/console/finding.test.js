// Streams, events and pages can be found, and each has an address.

import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { test } from 'node:test';
import { api, base64, follow, labelled, open, page, press, see, unique, write, writeOf } from './browser.js';

const shownData = () => page.locator('td.wide code').allTextContents();

async function seeFirst(data) {
  await see('tbody tr:first-child td.wide code', new RegExp(`^${data}$`));
}

test('streams are listed by prefix and in pages, also those whose first event is gone', async () => {
  const prefix = unique('shelf');
  const names = Array.from({ length: 27 }, (_, i) => `${prefix}-${'long-'.repeat(12)}${100 + i}`);
  await api('Streams/Append', { policy: 'none', writes: names.flatMap((name) => write(name, 'Noted', 1, 2).writes) });
  await api('Retention/SetMetadata', { stream: names[0], metadata: { maxCount: 1 }, id: randomUUID() });
  await open('streams');
  await page.getByLabel('Names that start with').fill(prefix);
  await page.keyboard.press('Enter');
  await see('.picker a', names[24]);
  assert.deepEqual((await page.locator('.picker a').allInnerTexts()).map((text) => text.trim()), names.slice(0, 25));
  assert.equal(await page.evaluate(() => document.activeElement.name), 'prefix');

  await follow('More names');
  await follow(names[26]);
  await see('h2', names[26]);
  assert.equal(await page.title(), `${names[26]} · Streams · Tidemark`);
});

test('pages go both ways, Back returns to each, and a read can start at a revision or a time', async () => {
  const stream = unique('pages');
  await api('Streams/Append', write(stream, 'Noted', ...Array(60).keys()));
  await open('streams', stream);
  await seeFirst(59);
  await follow('Older');
  await seeFirst(34);
  await follow('Older');
  await seeFirst(9);
  await follow('Newer');
  await seeFirst(34);
  await page.goBack();
  await seeFirst(9);

  await page.getByLabel('From revision').fill('40');
  await page.getByLabel('Order').selectOption('oldest');
  await press('Show');
  await seeFirst(40);
  await page.reload();
  await seeFirst(40);

  await page.getByLabel('From revision').fill('2999-01-01 00:00Z');
  await press('Show');
  await see('.empty', 'No event matches');
  await page.getByLabel('From revision').fill('2020-01-01 00:00');
  await press('Show');
  await see('.notice.bad', 'a time with a zone');
});

test('events are found by type, tag and correlation id, and followed live', async () => {
  const [stream, type, tag, id] = ['trail', 'Type', 'tag', 'request'].map(unique);
  const metadata = base64(JSON.stringify({ $correlationId: id }));
  const { position } = await api('Streams/Append', writeOf(stream,
    { type, data: base64('1'), metadata }, { type: 'Other', data: base64('2'), tags: [tag] }, { type: 'Other', data: base64('3'), metadata }));
  await open('streams');
  await labelled('Type').fill(type);
  await press('Show');
  await seeFirst(1);
  await labelled('Type').fill('');
  await labelled('Tag').fill(tag);
  await press('Show');
  await seeFirst(2);

  await open('event', position);
  await follow(id);
  await seeFirst(1);
  assert.deepEqual(await shownData(), ['1', '3']);
  await follow('Follow live');
  await api('Streams/Append', writeOf(`${stream}-reply`, { type: 'Other', data: base64('4'), metadata }));
  await seeFirst(4);
});

test('schedules are listed and cancelled, and erasures are on record', async () => {
  const name = unique('reminder');
  await api('Schedules/PutSchedule', { name, stream: name, delay: '86400s', event: write(name, 'Due', {}).writes[0].events[0] });
  await open('schedules');
  await press('Cancel', page.locator('tr', { hasText: name }));
  await see('.notice', 'Cancelled');
  assert.deepEqual((await api('Schedules/ListSchedules', { namePrefix: name })).schedules, []);

  await api('Streams/Append', write(name, 'Noted', {}));
  await api('Retention/OrderErasure', { stream: name, id: randomUUID() });
  await open('erasures');
  await see(`section:has-text("${name}") .badge`, 'erased');
});
