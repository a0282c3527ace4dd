// QuickJS has no Intl, and its toLocale methods ignore their arguments. These write English dates
// and numbers as GraalJS does, and refuse what they would get wrong.
() => {
  const MONTHS = ("January February March April May June July August September October November " + "December").split(
    " ",
  );
  const DAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");
  const DATE_FIELDS = ["weekday", "year", "month", "day"];
  const TIME_FIELDS = ["hour", "minute", "second"];
  const two = (number) => String(number % 100).padStart(2, "0");

  function refuse(what) {
    throw new RangeError(`${what} is not supported: build the text from the value's parts`);
  }

  function isBritish(locale, options, known) {
    const unknown = Object.keys(options).find((key) => !known.includes(key));
    if (unknown) refuse(`the formatting option ${unknown}`);
    const name = String([locale].flat()[0] ?? "default").toLowerCase();
    if (!["default", "en", "en-us", "en-gb"].includes(name)) refuse(`the locale ${locale}`);
    return name === "en-gb";
  }

  function datePart(get, { weekday, year, month, day }, british) {
    const name = (full, style) => full.slice(0, { long: full.length, short: 3, narrow: 1 }[style]);
    const isNamed = ["long", "short", "narrow"].includes(month);
    const isPadded = british && month && !isNamed && (day || year);
    const number = (value, style) => (style === "2-digit" || isPadded ? two(value) : `${value}`);
    const join = (separator, ...parts) => parts.filter(Boolean).join(separator);

    const w = weekday && name(DAYS[get("Day")], weekday);
    const y = year && (year === "2-digit" ? two(get("FullYear")) : `${get("FullYear")}`);
    const d = day && number(get("Date"), day);
    if (!isNamed) {
      const m = month && number(get("Month") + 1, month);
      return join(", ", w, british ? join("/", d, m, y) : join("/", m, d, y));
    }
    const isSept = british && month === "short" && get("Month") === 8;
    const m = isSept ? "Sept" : name(MONTHS[get("Month")], month);
    if (british) return join(y ? ", " : " ", w, join(" ", d, m, y));
    return join(", ", w, join(d ? ", " : " ", join(" ", m, d), y));
  }

  function timePart(get, { hour, minute, second, hour12 }, british) {
    const rest = [minute && two(get("Minutes")), second && two(get("Seconds"))].filter(Boolean);
    if (!hour) return rest.join(":");
    if (!(hour12 ?? !british)) return [two(get("Hours")), ...rest].join(":");

    const hours = get("Hours") % 12 || 12;
    const half = get("Hours") < 12 ? "AM" : "PM";
    const time = [hour === "2-digit" ? two(hours) : hours, ...rest].join(":");
    return `${time} ${british ? half.toLowerCase() : half}`;
  }

  const formatter = (required, defaults) =>
    function (locale, given = {}) {
      const known = [...DATE_FIELDS, ...TIME_FIELDS, "hour12", "timeZone"];
      const british = isBritish(locale, given, known);
      if (given.timeZone && given.timeZone !== "UTC") refuse(`the time zone ${given.timeZone}`);
      if (Number.isNaN(this.getTime())) return "Invalid Date";

      const options = { ...given };
      if (!required.some((field) => given[field])) {
        for (const field of defaults) options[field] = "numeric";
      }
      const get = (part) => this[`get${given.timeZone ? "UTC" : ""}${part}`]();
      const parts = [datePart(get, options, british), timePart(get, options, british)];
      return parts.filter(Boolean).join(options.month === "long" ? " at " : ", ");
    };

  const ymd = DATE_FIELDS.slice(1);
  Date.prototype.toLocaleDateString = formatter(DATE_FIELDS, ymd);
  Date.prototype.toLocaleTimeString = formatter(TIME_FIELDS, TIME_FIELDS);
  Date.prototype.toLocaleString = formatter([...DATE_FIELDS, ...TIME_FIELDS], [...ymd, ...TIME_FIELDS]);

  Number.prototype.toLocaleString = function (locale, options = {}) {
    isBritish(locale, options, ["minimumFractionDigits", "maximumFractionDigits"]);
    const least = options.minimumFractionDigits ?? 0;
    const most = options.maximumFractionDigits ?? Math.max(least, 3);
    const [whole, fraction = ""] = this.toFixed(most).split(".");
    const digits = fraction.replace(/0+$/, "").padEnd(least, "0");
    return whole.replace(/\B(?=(\d{3})+$)/g, ",") + (digits && `.${digits}`);
  };
};
