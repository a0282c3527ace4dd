// Sets up the globals that Maestro gives to scripts, and returns what the interpreter calls.
(host) => {
  // A script may replace any global, so these are taken first.
  const { parse, stringify } = JSON;
  const { defineProperty, entries, hasOwn, keys } = Object;
  // biome-ignore lint/suspicious/noShadowRestrictedNames: these are those very globals
  const { String, Error, InternalError, Proxy, Reflect, Date: RealDate } = globalThis;
  const global = globalThis;
  const text = (value) => String(value).toWellFormed();
  const define = (object, key, value, enumerable) =>
    defineProperty(object, key, { value, enumerable, writable: true, configurable: true });

  function request(method, url, options) {
    if (options?.multipartForm) {
      throw new Error("multipartForm is not supported, as scripts have no files: send a body");
    }
    const headers = entries(options?.headers ?? {}).map((pair) => pair.map(text));
    const body = typeof options?.body === "string" ? text(options.body) : null;
    return parse(host.request(stringify({ method: text(method), url: text(url), headers, body })));
  }

  const methodsOf = (method) =>
    new Proxy(
      {},
      {
        get: (target, key) => (typeof key === "symbol" || key in target ? target[key] : (...args) => method(key, args)),
      },
    );
  const fake = (name, args) => parse(host.fake(name, stringify(args)));

  const output = {};
  const maestro = { platform: host.platform };
  const permanent = {
    output,
    maestro,
    http: {
      get: (url, options) => request("GET", url, options),
      post: (url, options) => request("POST", url, options),
      put: (url, options) => request("PUT", url, options),
      delete: (url, options) => request("DELETE", url, options),
      request: (url, options) => request(options?.method ?? "GET", url, options),
    },
    faker: methodsOf((name, args) =>
      host.isProvider(name) ? methodsOf((method, args) => fake(`${name}.${method}`, args)) : fake(name, args),
    ),
    json: (json) => parse(json),
    relativePoint: (x, y) => `${Math.ceil(x * 100)}%,${Math.ceil(y * 100)}%`,
  };

  const log = (...parts) => host.log(text(parts.map(String).join(" ")));
  define(global, "console", { log, info: log, debug: log, warn: log, error: log }, false);
  define(global, "print", log, false);
  delete global.performance;

  // QuickJS cannot be stopped inside a built-in, and these can take hours over one call.
  function limit(prototype, names, isTooMuch) {
    for (const name of names) {
      const builtIn = prototype[name];
      const limited = function (...args) {
        if (isTooMuch(this?.length, args[0]?.length)) {
          throw new RangeError(`${name} would take too long: use a shorter text or array`);
        }
        return Reflect.apply(builtIn, this, args);
      };
      define(prototype, name, limited, false);
    }
  }
  const overItems = [
    "concat",
    "copyWithin",
    "every",
    "filter",
    "flat",
    "flatMap",
    "forEach",
    "includes",
    "indexOf",
    "join",
    "lastIndexOf",
    "map",
    "reduce",
    "reduceRight",
    "reverse",
    "shift",
    "slice",
    "some",
    "sort",
    "splice",
    "toLocaleString",
    "unshift",
  ];
  const searches = ["includes", "indexOf", "lastIndexOf", "replace", "replaceAll", "split"];
  limit(Array.prototype, overItems, (length) => length > 2 ** 24);
  limit(String.prototype, searches, (length, sought) => (length - sought) * sought > 2 ** 31);

  const realNow = RealDate.now;
  RealDate.now = () => {
    host.noteClockRead();
    return realNow();
  };
  global.Date = RealDate.prototype.constructor = new Proxy(RealDate, {
    construct(target, args, newTarget) {
      if (args.length === 0) host.noteClockRead();
      return Reflect.construct(target, args, newTarget);
    },
  });

  // As in Maestro, a name that nothing declared reads as undefined, and may be assigned.
  Object.setPrototypeOf(
    global,
    new Proxy(Object.prototype, {
      has: () => true,
      set: (_, key, value, receiver) => Boolean(define(receiver, key, value, true)),
    }),
  );

  // This sees each error as it is made, so also one that the script goes on to catch.
  const framesOf = new WeakMap();
  Error.stackTraceLimit = 64;
  Error.prepareStackTrace = (error, frames) => {
    if (error instanceof InternalError && error.message === "out of memory") host.noteOutOfMemory();
    const inScripts = frames.filter((frame) => frame.getFileName() === "<input>");
    framesOf.set(error, inScripts);
    return inScripts.map((frame) => `    at line ${frame.getLineNumber()}\n`).join("");
  };

  // A function that an earlier script left in `output` has that script's lines.
  function lineOf(error, script) {
    const frames = framesOf.get(error) ?? [];
    const own = frames.find((frame) => script.includes(String(frame.getFunction())));
    const line = (own ?? frames.at(-1))?.getLineNumber();
    return line > 0 ? line : null;
  }

  function describe(error) {
    if (error?.message === "Maximum call stack size exceeded") {
      return "the script ran out of stack: look for a function that calls itself without end";
    }
    try {
      return text(host.display.asText(error));
    } catch {
      return "the script threw a value that cannot be shown";
    }
  }

  // Written by hand, because a script may have given every object a `toJSON`.
  function answer(script, work) {
    try {
      return `{"value":${stringify(text(work()))}}`;
    } catch (error) {
      // QuickJS throws null when it has no memory left for an error.
      if (error === null) return '{"out_of_memory":{}}';
      return `{"error":{"message":${stringify(describe(error))},"line":${lineOf(error, script)}}}`;
    }
  }

  let lastCopied = null;
  const { evaluate } = host;
  return {
    run(json) {
      const { text: script, env, copied_text: copied } = parse(json);
      return answer(script, () => {
        for (const key of keys(global)) Reflect.deleteProperty(global, key);
        for (const [key, value] of entries(permanent)) define(global, key, value, false);
        for (const [key, value] of entries(env)) {
          if (!hasOwn(permanent, key)) Reflect.set(global, key, value);
        }
        if (copied !== lastCopied) maestro.copiedText = lastCopied = copied;
        return host.display.asText(evaluate(script));
      });
    },
  };
};
