// Takes from the language whatever would differ between nodes or between runs.
(function (dialect, commitTime) {
  'use strict';

  const RealDate = Date;
  const now = () => RealDate.parse(commitTime());
  RealDate.now = now;
  globalThis.Date = RealDate.prototype.constructor = new Proxy(RealDate, {
    apply: () => new RealDate(now()).toString(),
    construct: (target, args, newTarget) =>
      Reflect.construct(target, args.length === 0 ? [now()] : args, newTarget),
  });
  Math.random = () => {
    throw new Error('Math.random() would differ between nodes; put the value in the event');
  };
  // These would expose the real clock, the garbage collector or other threads.
  for (const name of ['Temporal', 'performance', 'WeakRef', 'FinalizationRegistry', 'Atomics',
    'SharedArrayBuffer']) {
    delete globalThis[name];
  }

  // With no Intl, the engine would ignore the locale and the options that follow `own` arguments.
  function refuseLocales(prototype, name, own) {
    const original = prototype[name];
    prototype[name] = function (...values) {
      if (values.slice(own).some((value) => value !== undefined)) {
        throw new TypeError(
          `${name}() takes no locale or options in a projection, as they would differ between nodes`);
      }
      return original.apply(this, values);
    };
  }

  if (dialect !== 'FIRST') {
    const typedArrays = Object.getPrototypeOf(Uint8Array);
    for (const type of [RealDate, Number, BigInt, Array, typedArrays]) {
      refuseLocales(type.prototype, 'toLocaleString', 0);
    }
    refuseLocales(RealDate.prototype, 'toLocaleDateString', 0);
    refuseLocales(RealDate.prototype, 'toLocaleTimeString', 0);
    refuseLocales(String.prototype, 'toLocaleLowerCase', 0);
    refuseLocales(String.prototype, 'toLocaleUpperCase', 0);
    refuseLocales(String.prototype, 'localeCompare', 1);
  }
  if (dialect === 'KURRENTDB') {
    Object.defineProperty(BigInt.prototype, 'toJSON', { value() { return `${this}`; } });
  }
})
