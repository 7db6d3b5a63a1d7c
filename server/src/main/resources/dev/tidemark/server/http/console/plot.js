// Draws the last minute of some series.

import { h, svg } from './dom.js';
import { SPAN_MILLIS } from './monitor.js';

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [520, 140, 52, 514, 8, 120];
const COLOURS = 6;
const GAP_MILLIS = 5000;

export const colour = (index) => `series-${index % COLOURS}`;
export const swatch = (name) => h('i', { class: `swatch ${name}` });

/** Each series is `{colour, label, points}`, and a point is `[at, value]`, with null for no value. */
export function plot({ title, series, now, least, format }) {
  const top = roundUp(Math.max(least, ...series.flatMap(({ points }) => points.map(([, value]) => value ?? 0))));
  const x = (at) => (RIGHT - ((now - at) / SPAN_MILLIS) * (RIGHT - LEFT)).toFixed(1);
  const y = (value) => (BOTTOM - (value / top) * (BOTTOM - TOP)).toFixed(1);
  const path = (points) => points.filter(([, value]) => value !== null).map(([at, value], i, known) =>
    `${i > 0 && at - known[i - 1][0] < GAP_MILLIS ? 'L' : 'M'}${x(at)} ${y(value)}h0`).join('');
  return h('figure', {},
    h('figcaption', {}, h('b', {}, title), series.map((one) => one.label && h('span', {}, swatch(one.colour), one.label))),
    svg('svg', { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: 'img', 'aria-label': title },
      [0, top / 2, top].map((value) => [
        svg('line', { x1: LEFT, x2: RIGHT, y1: y(value), y2: y(value) }),
        svg('text', { x: LEFT - 8, y: y(value), dy: 4, 'text-anchor': 'end' }, value === 0 ? '0' : format(value)),
      ]),
      svg('text', { x: LEFT, y: HEIGHT - 3 }, '1 min ago'),
      svg('text', { x: RIGHT, y: HEIGHT - 3, 'text-anchor': 'end' }, 'now'),
      series.map((one) => svg('path', { class: one.colour, d: path(one.points) }))));
}

function roundUp(value) {
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * [1, 2, 4, 6, 10].find((step) => step * unit >= value);
}
