// Every screen is usable, light and dark, wide and narrow. With SCREENSHOTS set, each is saved in that directory.

import { test } from 'node:test';
import { api, checkViews, open, page, see, unique, until, write } from './browser.js';

test('each screen fits, has its own title, and gives axe nothing serious', async () => {
  const name = unique('layout');
  const type = 'AVeryLongTypeName'.repeat(12);
  const { position } = await api('Streams/Append', write(name, type, { note: 'some words '.repeat(30) }));
  await api('Projections/PutProjection', { name, source: `fromStream('${name}').when({\n  // It fails.\n  $any: (s, e) => e.data.no.such + 1 + 'text',\n})` });
  await api('Policies/PutPolicy', { name, all: [name] });
  await api('Schedules/PutSchedule', { name, stream: name, delay: '86400s', event: write(name, 'Due', {}).writes[0].events[0] });
  const screens = [
    ['overview', '', '.trouble'], ['streams', name, 'td'], ['event', position, 'pre'], ['append', '', 'form'], ['query', name, '.verdict'],
    ['policies', name, 'form'], ['projections', name, '.wrong'], ['propagators', '', 'td'], ['propagators', name, 'td button'],
    ['schedules', '', 'td'], ['erasures', '', '.card'], ['cluster', '', 'td'],
  ];
  const titles = new Set();
  for (const [screen, subject, ready] of screens) {
    await open(screen, subject);
    await until(() => page.title().then((title) => !titles.has(title)));
    await see(`#screen ${ready}`);
    titles.add(await page.title());
    await checkViews(`${titles.size}-${screen}`);
  }
});
