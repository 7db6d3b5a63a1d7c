// Reads the settings of window(). WindowRule checks how they go together.
(function (checks) {
  'use strict';

  const { checkDialect } = checks;
  const { stringify } = JSON;
  const UNIT_MILLIS = { ms: 1, s: 1e3, m: 6e4, h: 36e5, d: 864e5 };
  const KINDS = ['tumbling', 'hopping', 'sliding', 'session', 'calendar'];
  const SETTINGS = ['every', 'zone', 'weekStart', 'delay', 'lateness', 'keep', 'idle', 'future'];
  const WEEKDAYS = ['monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday', 'sunday'];

  function millis(text, name) {
    const [, count, unit] = /^(\d+)(ms|s|m|h|d)$/.exec(text) ?? [];
    if (count === undefined || count * UNIT_MILLIS[unit] > 36500 * UNIT_MILLIS.d) {
      throw new TypeError(`window(): ${name} needs a duration like '500ms', '30s', '5m', '1h' or `
        + `'7d', of at most 36500d, not ${stringify(text)}`);
    }
    return count * UNIT_MILLIS[unit];
  }

  function oneOf(choices, value, name) {
    if (!choices.includes(value)) {
      throw new TypeError(
        `window(): ${name} needs one of ${choices.join(', ')}, not ${stringify(value)}`);
    }
    return value.toUpperCase();
  }

  function calendarOf({ calendar, zone, weekStart }) {
    checkDialect('a calendar window');
    const period = oneOf(['day', 'week', 'month'], calendar, 'calendar');
    if (typeof zone !== 'string') {
      throw new TypeError("window(): calendar needs a zone, such as 'Europe/Berlin' or 'UTC'");
    }
    return { period, zone, weekStart: oneOf(WEEKDAYS, weekStart ?? 'monday', 'weekStart') };
  }

  return function readWindow(settings) {
    const names = Object.keys(settings ?? {});
    const unknown = names.find((name) => !KINDS.includes(name) && !SETTINGS.includes(name));
    if (unknown !== undefined) throw new Error(`window() has no setting "${unknown}"`);
    const [kind, ...others] = names.filter((name) => KINDS.includes(name));
    if (kind === undefined || others.length > 0) {
      throw new Error(`window() needs one of ${KINDS.join(', ')}, as in window({ tumbling: '1m' })`);
    }
    if ((kind === 'hopping') !== names.includes('every')) {
      throw new Error('window(): hopping and every go together');
    }
    if (names.includes('zone') && kind !== 'calendar') {
      throw new Error("window(): zone goes with calendar, as in { calendar: 'day', zone: 'UTC' }");
    }
    if (names.includes('weekStart') && settings.calendar !== 'week') {
      throw new Error("window(): weekStart goes with calendar: 'week'");
    }
    const read = (name, usual) => millis(settings[name] ?? usual, name);
    const lateness = read('lateness', '0s');
    const calendar = kind === 'calendar' ? calendarOf(settings) : null;
    return {
      kind: kind.toUpperCase(),
      size: calendar === null ? read(kind) : 0,
      every: calendar === null ? read('every', settings[kind]) : 0,
      calendar,
      delay: read('delay', '0s'),
      lateness,
      keep: read('keep', `${Math.max(7 * UNIT_MILLIS.d, lateness)}ms`),
      idle: read('idle', '30s'),
      future: read('future', '5m'),
    };
  };
})
