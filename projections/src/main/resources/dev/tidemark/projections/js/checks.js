// Checks of what a source passes to the API.
(function (dialect) {
  'use strict';

  const { stringify } = JSON;

  return {
    checkName(value, name) {
      if (typeof value !== 'string' || value === '') {
        throw new TypeError(`${name} needs a name that is not empty`);
      }
      return value;
    },

    checkFunction(value, name) {
      if (typeof value !== 'function') throw new TypeError(`${name} needs a function`);
      return value;
    },

    // Makes each function refuse arguments beyond those it declares. A length of 0 with `many`
    // stands for a rest parameter.
    exact(functions, ...many) {
      const check = (name, call) => (...values) => {
        if (values.length > call.length) {
          const most = ['no arguments', '1 argument'][call.length] ?? `${call.length} arguments`;
          throw new TypeError(`${name}() takes ${most}, and was given ${values.length}`);
        }
        return call(...values);
      };
      for (const [name, call] of Object.entries(functions)) {
        if (dialect !== 'FIRST' && !many.includes(name)) functions[name] = check(name, call);
      }
      return functions;
    },

    // For what the first dialect lacks.
    checkDialect(name) {
      if (dialect === 'FIRST') throw new Error(`${name} is not supported`);
    },

    toJson(value, name) {
      if (value instanceof Promise) {
        throw new TypeError(`${name} is a Promise; async is not supported`);
      }
      const text = stringify(value);
      if (text === undefined) throw new TypeError(`${name} has no JSON form: it is ${typeof value}`);
      return text;
    },
  };
})
