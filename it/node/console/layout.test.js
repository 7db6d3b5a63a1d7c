// Every screen is usable, light and dark, wide and narrow. With SCREENSHOTS set, each is saved in that directory.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { accessibilityFaults, api, open, page, see, unique, until, write } from './browser.js';

const VIEWS = [[1280, 'light'], [390, 'dark'], [1280, 'dark'], [390, 'light']];

/** What sticks out of the window, and the text that is squeezed into a sliver. */
const misfits = () => page.evaluate(() => [
  ...[...document.querySelectorAll('main :is(button, td, input, .stat), nav a')].filter((one) => one.getBoundingClientRect().right > innerWidth),
  ...[...document.querySelectorAll('td.wide > div')].filter((one) => one.checkVisibility() && one.clientWidth < 200),
].map((one) => one.outerHTML));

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
    for (const [width, colorScheme] of VIEWS) {
      await page.setViewportSize({ width, height: 720 });
      await page.emulateMedia({ colorScheme });
      if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/${titles.size}-${width}-${colorScheme}.png`, fullPage: true });
      assert.deepEqual([...await misfits(), ...await accessibilityFaults()], [], `${screen}, ${width} px, ${colorScheme}`);
    }
  }
});
