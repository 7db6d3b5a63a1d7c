// What the console says of policies, propagators and data is what is so.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { api, base64, labelled, open, page, press, see, typeSource, unique, until, write, writeOf } from './browser.js';

const summing = (stream, value) => `fromStream('${stream}').when({\n  $init: () => 0,\n  Noted: (n, e) => n + ${value},\n});`;

test('who holds a policy up is named first, and refused writes are counted', async () => {
  const [policy, slow] = [unique('zz'), unique('billing')];
  await api('Subscriptions/PutSubscription', { name: slow, filter: { streams: [policy] } });
  await api('Policies/PutPolicy', { name: unique('aa'), replicas: 1 });
  await api('Policies/PutPolicy', { name: policy, all: [slow], timeout: '120s' });
  const held = assert.rejects(api('Streams/Append', { ...write(policy, 'Noted', {}), policy }), /was not met/);
  const card = `section[aria-label="${policy}"]`;

  await open('overview');
  await see('.trouble', `${policy}: ${slow} is holding up 1 write`);
  assert.equal(await page.locator('section[aria-label]').first().getAttribute('aria-label'), policy);
  await page.locator(`${card} time-plot canvas`).first().waitFor();
  await page.locator(`${card} .verdict a`).click();
  await press('Pause');
  await held;

  await api('Policies/PutPolicy', { name: policy, all: [slow], whenDown: 'REJECT' });
  await assert.rejects(api('Streams/Append', { ...write(policy, 'Noted', {}), policy }), /PROPAGATOR_DOWN/);
  await open('overview');
  await see(`${card} .verdict`, `${slow} is paused`);
  await see(card, '1 unsatisfied, 1 refused');
  await api('Policies/DeletePolicy', { name: policy });
});

test('one reading says nothing of rates', async () => {
  const name = unique('policy');
  await api('Policies/PutPolicy', { name, replicas: 1 });
  await page.route('**/GetStatus', (route) => route.abort());
  await page.route('**/GetStatus', (route) => route.continue(), { times: 1 });
  await open('overview');

  await see(`section[aria-label="${name}"] .verdict`, 'Measuring');
  await see(`section[aria-label="${name}"] .stat`, 'Writes/s–');
});

test('a handler that throws shows at its line, and a retry, a pause and a skip are told as they end', async () => {
  const name = unique('sum');
  const { position } = await api('Streams/Append', write(name, 'Noted', { add: { n: 2 } }, { odd: 'one' }, { add: { n: 5 } }));
  await open('projections');
  await labelled('Name').fill(name);
  await typeSource(summing(name, 'e.data.add.n'));
  await press('Save');
  await see('.wrong', 'e.data.add.n');
  await see('.verdict.bad', `It has stopped on the event at position ${position - 1}`);
  assert.equal(await page.locator('.notice.good').count(), 0);

  await open('propagators', name);
  await see('td', '{"odd":"one"}');
  await press('Retry');
  await see('.notice.bad', 'has failed again');
  await press('Pause');
  await see('.badge', 'paused');
  await see('.badge', 'faulted');
  await press('Resume');
  await until(async () => (await api('Propagators/ListPoison', { name })).events[0]?.state === 'FAULTING');
  await press('Skip');
  await see('.empty', 'None needs action');
  await see('summary', '1 skipped event');
  assert.ok(await page.evaluate(() => document.querySelector('#screen').contains(document.activeElement)), 'the focus is kept');
});

test('a new version that is stuck shows in the editor, the list and Query', async () => {
  const name = unique('sum');
  await api('Streams/Append', write(name, 'Noted', {}));
  await api('Projections/PutProjection', { name, source: summing(name, '1') });
  await until(async () => (await api('Projections/Query', { projection: name })).rows.length === 1);
  await api('Projections/PutProjection', { name, source: summing(name, 'e.data.no.such') });

  await open('projections', name);
  await see('.wrong', 'e.data.no.such');
  await see('.picker a', `${name} livenew version stuck`);
  await open('query', name);
  await see('.verdict.bad', 'the old one still answers');
  await see('td code', '1');
});

test('a late answer does not replace the rows of a newer query', async () => {
  const name = unique('keys');
  await api('Streams/Append', write(name, 'Noted', 'early', 'late'));
  await api('Projections/PutProjection', { name, source: `fromStream('${name}').partitionBy(e => e.data).when({ Noted: (s, e) => e.data })` });
  await until(async () => (await api('Projections/Query', { projection: name })).rows.length === 2);
  let held;
  await page.route('**/Query', (route) => { held = route; }, { times: 1 });
  await open('query', name);
  await until(() => held);

  await labelled('Value').fill('late');
  await press('Run');
  await see('td code', '"late"');
  await Promise.all([page.waitForEvent('requestfinished', (request) => request === held.request()), held.continue()]);

  assert.deepEqual(await page.locator('td code').allTextContents(), ['"late"']);
});

test('binary data is hexadecimal, a cut preview says so, and white space and markup stay as they are', async () => {
  const markup = '<img src=x onerror=alert(1)><b>bold</b>';
  const stream = `${unique('odd')}/${markup}?`;
  const metadata = '{ "a":\n\t"  b  " }';
  const { position } = await api('Streams/Append', writeOf(stream,
    { type: 'Binary', contentType: 'application/octet-stream', data: base64([0, 0, 0, 0x41]) },
    { type: 'Long', data: base64(`[${' '.repeat(154)}123456789012345]`) },
    { type: markup, data: base64(JSON.stringify(markup)), metadata: base64(metadata) }));

  await open('streams', stream);
  await see('td', 'binary00 00 00 41');
  await see('td', '12345… (11 more characters)');
  assert.equal(await page.locator('main img, main b').count(), 0);
  await open('event', position);
  await see('pre', 'bold');
  assert.deepEqual(await page.locator('pre').allInnerTexts(), [JSON.stringify(markup), metadata]);
});

test('a receipt shows who passed and who did not', async () => {
  const [name, quick, absent] = [unique('checkout'), unique('quick'), unique('absent')];
  await api('Projections/PutProjection', { name: quick, source: summing(name, '1') });
  await api('Subscriptions/PutSubscription', { name: absent });
  await api('Propagators/Pause', { name: absent });
  await api('Policies/PutPolicy', { name, all: [quick], timeout: '60s' });
  await open('append');
  await labelled('Stream').fill(name);
  await labelled('Type').fill('Noted');
  await labelled('Policy').fill(name);
  await press('Append');
  await see('.verdict.good', `${name} was met`);
  await see('tr', `${quick}passed`);

  await api('Policies/PutPolicy', { name, all: [quick, absent], timeout: '60s' });
  await press('Append');
  await see('tr', `${absent}not passedpaused`);
  assert.equal((await api('Streams/Read', { stream: name })).events.length, 2);
  await api('Policies/DeletePolicy', { name });
});
