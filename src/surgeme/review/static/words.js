// Numbers, times and names as people read and type them.

export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const capital = (words) => words.charAt(0).toUpperCase() + words.slice(1);
export const tidy = (name) => name.trim().replace(/\s+/g, " ").normalize();
export const natural = new Intl.Collator("en", { numeric: true }).compare;

export function number(value) {
  if (value == null || Number.isNaN(value)) return "–";
  const size = Math.abs(value);
  if (size >= 1e6 || (size && size < 1e-3)) {
    const [mantissa, power] = value.toExponential(2).split(/e\+?/);
    return `${mantissa}×10${power.replace(/./g, (sign) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[sign] ?? "⁻")}`;
  }
  return value.toLocaleString(
    "en",
    size >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 },
  );
}

/** As 1:05.20, or 1:02:05 past an hour. */
export function clock(seconds, places = 2) {
  const whole = Number(Math.abs(seconds).toFixed(places));
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const rest = (whole % 60).toFixed(places).padStart(places ? places + 3 : 2, "0");
  const lead = hours ? `${hours}:${String(minutes).padStart(2, "0")}` : minutes;
  return `${seconds < 0 && whole ? "−" : ""}${lead}:${rest}`;
}

/** With a decimal point or comma. Null if nothing was typed; NaN if it is no number. */
export function typedNumber(text) {
  const plain = text.trim().replace("−", "-").replace(",", ".");
  if (!plain) return null;
  return /^[+-]?(\d+\.?\d*|\.\d+)$/.test(plain) ? Number(plain) : NaN;
}
