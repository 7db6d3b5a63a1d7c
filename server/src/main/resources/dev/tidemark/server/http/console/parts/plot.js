// Draws the last minute of some series, against the times at which they were read.

import UPlot from '../lib/uplot.js';
import { h } from '../core/dom.js';
import { clockTime } from '../core/format.js';
import { SPAN_MILLIS } from '../core/status.js';

const HEIGHT = 150;
const COLOURS = 6;
const GAP_MILLIS = 3000;

export const colour = (index) => `series-${index % COLOURS}`;
export const swatch = (name) => h('i', { class: `swatch ${name}` });

/** Each series is `{colour, label, valueAt(sample, index)}`, with null for no value. `least` is the lowest top of the scale. */
export function plot({ title, samples, series, least, format }) {
  const columns = samples.flatMap((sample, i) => [
    ...(i > 0 && sample.at - samples[i - 1].at > GAP_MILLIS ? [[sample.at - 1, ...series.map(() => null)]] : []),
    [sample.at, ...series.map((one) => one.valueAt(sample, i))],
  ]);
  const data = [0, ...series].map((_, row) => columns.map((column) => column[row]));
  return h('figure', {},
    h('figcaption', {}, h('b', {}, title), series.map((one) => h('span', {}, swatch(one.colour), one.label))),
    h('time-plot', { key: series.length, role: 'img', 'aria-label': title, drawing: { data, series, least, format } }));
}

customElements.define('time-plot', class extends HTMLElement {
  #drawing;
  #chart = null;
  #sizes = new ResizeObserver(() => this.#chart?.setSize({ width: this.clientWidth, height: HEIGHT }));

  set drawing(next) {
    this.#drawing = next;
    this.#chart?.setData(next.data);
  }

  connectedCallback() {
    const { data, series, least, format } = this.#drawing;
    const shade = (name) => () => getComputedStyle(this).getPropertyValue(`--${name}`);
    const axis = (text, more) => ({
      stroke: shade('muted'), grid: { stroke: shade('line'), width: 1 }, ticks: { show: false }, values: (_, ticks) => ticks.map(text), ...more,
    });
    this.#chart = new UPlot({
      width: this.clientWidth,
      height: HEIGHT,
      ms: 1,
      padding: [10, 28, 0, 0],
      legend: { show: false },
      cursor: { show: false },
      scales: {
        x: { range: (chart) => [chart.data[0].at(-1) - SPAN_MILLIS, chart.data[0].at(-1)] },
        y: { range: (_, low, high) => [0, Math.max(least, 1.1 * high)] },
      },
      axes: [axis(clockTime, { space: 80, size: 26 }), axis(format, { space: 28, size: 58 })],
      series: [{}, ...series.map((one) => ({ stroke: shade(one.colour), width: 2, points: { show: false } }))],
    }, data, this);
    this.#sizes.observe(this);
  }

  disconnectedCallback() {
    this.#sizes.disconnect();
    this.#chart.destroy();
    this.#chart = null;
  }
});
