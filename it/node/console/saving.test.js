// A save changes only what was edited, overwrites nobody, and loses nothing that was typed.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { api, follow, labelled, open, page, policyNamed, press, see, source, typeSource, unique, until, write } from './browser.js';

const COUNTING = "fromStream('nothing').when({ $init: () => 0, $any: (n) => n + 1 })";

async function putPolicy(shape = {}) {
  const name = unique('policy');
  await api('Policies/PutPolicy', { name, replicas: 1, timeout: '5s', ...shape });
  return name;
}

test('a changed timeout leaves the rest of a policy of any shape as it was', async () => {
  const [a, b] = [unique('a'), unique('b')];
  await Promise.all([a, b].map((name) => api('Subscriptions/PutSubscription', { name })));
  for (const shape of [
    { streamPrefixes: ['z-', '', ' padded '] },
    { all: [b, a], replicas: undefined, allReplicas: true, whenDown: 'REJECT', scope: 'STREAM' },
    { any: 1, anyOf: [b, a], replicas: undefined },
  ]) {
    const name = await putPolicy(shape);
    const before = await policyNamed(name);
    await open('policies', name);
    await see('h2', name);
    await page.getByLabel('Timeout').fill('7.5');
    await press('Save');
    await see('.notice.good', 'Saved');

    assert.deepEqual(await policyNamed(name), { ...before, timeout: '7.500s' });
    await press('Delete');
    await see('.notice', 'Deleted');
    assert.equal(await policyNamed(name), undefined);
  }
});

test('New replaces nothing, and after its first save the form is that of the stored definition', async () => {
  const taken = await putPolicy();
  await open('policies');
  await labelled('Name').fill(taken);
  await page.getByLabel('Replicas').fill('all');
  await press('Save');
  await see('.notice.bad', 'already');
  assert.equal((await policyNamed(taken)).replicas, 1);

  await labelled('Name').fill(`${taken}-2`);
  await press('Save');
  await see('h2', `${taken}-2`);
  assert.ok(page.url().endsWith(`#/policies/${taken}-2`));

  const projection = unique('projection');
  await api('Projections/PutProjection', { name: projection, source: COUNTING });
  await open('projections');
  await see('h2', 'New projection');
  await labelled('Name').fill(projection);
  await press('Save');
  await see('.notice.bad', 'already');
  assert.equal((await api('Projections/GetProjection', { name: projection })).source, COUNTING);
});

test('a form that was left open undoes no change, and brings nothing back', async () => {
  const name = await putPolicy();
  await open('policies', name);
  await page.getByLabel('Timeout').fill('9');
  await api('Policies/PutPolicy', { name, replicas: 1, timeout: '5s', whenDown: 'REJECT' });
  await press('Save');
  await see('.notice.bad', 'has been changed since');
  await press('Put my edits on top of that');
  await see('.notice', 'Nothing is saved yet');
  await press('Save');
  await see('.notice.good', 'Saved');
  assert.deepEqual(await policyNamed(name).then(({ timeout, whenDown }) => [timeout, whenDown]), ['9s', 'REJECT']);

  await page.getByLabel('Timeout').fill('10');
  await api('Policies/DeletePolicy', { name });
  await press('Save');
  await see('.notice.bad', 'has been deleted since');
  assert.equal(await policyNamed(name), undefined);
});

test('edits to one list are merged, and a draft does not hide a change from a delete', async () => {
  const [mine, theirs] = [unique('mine'), unique('theirs')];
  await Promise.all([mine, theirs].map((name) => api('Subscriptions/PutSubscription', { name })));
  const name = await putPolicy();
  await open('policies', name);
  await page.getByRole('group', { name: 'All of these' }).getByLabel(mine).check();
  await api('Policies/PutPolicy', { name, replicas: 1, all: [theirs] });
  await page.reload();
  await see('.notice.bad', theirs);
  await press('Delete');
  await see('.notice.bad', 'has been changed since');

  await page.getByLabel('Timeout').fill('8');
  await press('Put my edits on top of that');
  await see('.notice', 'Nothing is saved yet');
  await press('Save');
  await see('.notice.good', 'Saved');
  assert.deepEqual(await policyNamed(name).then(({ all, timeout }) => [all, timeout]), [[mine, theirs], '8s']);
  await api('Policies/DeletePolicy', { name });
});

test('a save that ends after its screen was left is reported, and keeps what was typed since', async () => {
  const name = unique('projection');
  await api('Projections/PutProjection', { name, source: COUNTING });
  let held;
  await page.route('**/PutProjection', (route) => { held = route; }, { times: 1 });
  await open('projections', name);
  await typeSource(`${COUNTING};`);
  await press('Save');
  await until(() => held);
  await follow('Cluster');
  await page.goBack();
  await typeSource('// the next thought');
  await follow('Cluster');
  await held.continue();

  await see('#late', 'is stored');
  await page.goBack();
  await see('.badge', 'unsaved');
  assert.equal(await source(), '// the next thought');
});

test('unsaved source outlasts navigation and a reload, until it is discarded', async () => {
  const name = unique('projection');
  await api('Projections/PutProjection', { name, source: COUNTING });
  await open('projections', name);
  await typeSource('// half a thought');
  await follow('Cluster');
  await page.goBack();
  await see('.badge', 'unsaved');
  await page.reload();
  await see('.badge', 'unsaved');
  assert.equal(await source(), '// half a thought');

  await press('Discard');
  await see('.CodeMirror', 'fromStream');
});

test('a save whose answer is lost is reported as stored, and one that never arrived as unknown', async () => {
  const name = await putPolicy();
  await open('policies', name);
  await page.getByLabel('Timeout').fill('6');
  await page.route('**/PutPolicy', (route) => route.abort(), { times: 1 });
  await press('Save');
  await see('.notice.warn', 'not known whether this was saved');

  await page.route('**/PutPolicy', (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await press('Save');
  await see('.notice', 'is stored as you have it');
  assert.equal((await policyNamed(name)).timeout, '6s');
});

test('a source is refused at its line, tried on the live log, saved and deleted', async () => {
  const name = unique('sum');
  const text = (line) => `fromStream('${name}').when({\n  $init: () => ({ n: 0 }),\n  ${line}\n});`;
  await api('Streams/Append', write(name, 'Noted', { n: 2 }, { n: 5 }));
  await open('projections');
  await labelled('Name').fill(name);
  await typeSource(text('Noted(s, e) { s.n += ; },'));
  await press('Save');
  await see('.wrong', 's.n += ;');

  await typeSource(text('Noted(s, e) { s.n += e.data.n; },'));
  await press('Try on the live log');
  await see('td code', '{"n":7}');
  await assert.rejects(api('Projections/GetProjection', { name }));

  await press('Save');
  await see('.verdict.good', 'It is running');
  await press('Delete');
  await see('.notice', 'Deleted');
  await assert.rejects(api('Projections/GetProjection', { name }));
});
