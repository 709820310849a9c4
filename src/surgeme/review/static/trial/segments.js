// Operations on lists of [start, end, label]. Each returns a new list in order of time.

const TINY = 1e-5; // seconds; times are stored to the microsecond

const sorted = (segments) => segments.toSorted((a, b) => a[0] - b[0] || a[1] - b[1]);
export const same = (a, b) => Math.abs(a - b) < TINY;

/** The shortest segment at a time, so that one inside another can be reached. */
export function at(segments, time) {
  const here = segments.filter(
    ([start, end]) => time > start - TINY && (time < end - TINY || same(start, time)),
  );
  return here.reduce(
    (best, other) => (other[1] - other[0] < best[1] - best[0] ? other : best),
    here[0],
  );
}

export const before = (segments, time) => segments.findLast(([, end]) => end < time + TINY);
export const after = (segments, time) => segments.find(([start]) => start > time + TINY);
export const swapped = (segments, old, ...fresh) =>
  sorted([...segments.filter((other) => other !== old), ...fresh]);

/** Without the time from `start` to `end`. Instants are kept. */
export function carved(segments, [start, end]) {
  return segments.flatMap((segment) => {
    const [from, to, ...rest] = segment;
    if (to < start + TINY || from > end - TINY || same(from, to)) return [segment];
    return [
      [from, start, ...rest],
      [end, to, ...rest],
    ].filter(([a, b]) => b - a > TINY);
  });
}

export const placed = (segments, segment) => sorted([...carved(segments, segment), segment]);

/** What is left of `segments` outside all of `taken`. */
export function outside(segments, taken) {
  return segments.flatMap((segment) =>
    taken
      .filter(([start, end]) => start < segment[1] && end > segment[0])
      .reduce(carved, [segment]),
  );
}

/** With one edge (0 or 1) of a segment moved. A neighbour that touches it moves too. */
export function withEdge(segments, segment, edge, wanted, least) {
  const touching = segments.find(
    (other) => other !== segment && other[1] > other[0] && same(other[1 - edge], segment[edge]),
  );
  const [first, second] = edge ? [segment, touching] : [touching, segment];
  const low = first
    ? first[0] + least
    : (before(
        segments.filter((s) => s !== segment),
        segment[0],
      )?.[1] ?? -Infinity);
  const high = second
    ? second[1] - least
    : (after(segments, segment[1] - 2 * TINY)?.[0] ?? Infinity);
  const time = Math.min(Math.max(wanted, low), high);
  if (low > high) return segments;
  return sorted(
    segments.map((other) =>
      other === first ? other.with(1, time) : other === second ? other.with(0, time) : other,
    ),
  );
}
