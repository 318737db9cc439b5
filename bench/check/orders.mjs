// An order is `key(line)` and `compare(a, b)` on keys. Where lines with equal keys can differ,
// `arrival(key)` gives their place in the input. Lines are read as Latin-1, so `<` is byte order.

const compareBytes = (a, b) => (a < b ? -1 : a > b ? 1 : 0);
const newestFirstByUser = (a, b) => compareBytes(a.user, b.user) || b.ts - a.ts;

function csvEvent(line) {
  const [id, user, ts] = line.split(',', 3);
  return { id: Number(id), user, ts: Number(ts) };
}

export const wholeLine = { key: (line) => line, compare: compareBytes };

export const firstField = (separator) => ({
  key: (line) => line.slice(0, line.indexOf(separator)),
  compare: compareBytes,
});

export const pairs = {
  key: (line) => line.split('\t').map(Number),
  compare: (a, b) => a[0] - b[0] || b[1] - a[1],
};

export const recordKey = {
  key: (line) => line.split('  ', 2),
  compare: (a, b) => compareBytes(a[0], b[0]),
  arrival: (fields) => parseInt(fields[1], 16),
};

export const ndjsonEvents = { key: JSON.parse, compare: newestFirstByUser, arrival: (event) => event.id };

export const csvEvents = { key: csvEvent, compare: newestFirstByUser, arrival: (event) => event.id };

export const csvUserThenId = {
  key: csvEvent,
  compare: (a, b) => compareBytes(a.user, b.user) || a.id - b.id,
};

/** Ids ascend in the input. A peer keeps no order unless it is asked to, so only a stable tool's is checked. */
export const idIfStable = {
  key: (line) => parseInt(/\d+/.exec(line)),
  compare: () => 0,
  arrival: (id) => id,
};

export const csvUserThenTime = {
  key: csvEvent,
  compare: (a, b) => compareBytes(a.user, b.user) || a.ts - b.ts,
  arrival: (event) => event.id,
};

export const objectKey = { key: JSON.parse, compare: (a, b) => a.k - b.k, arrival: (item) => item.id ?? 0 };

export const leadingNumber = { key: (line) => parseInt(line), compare: (a, b) => a - b };

export const csvUserThenGreatestAmount = {
  key: (line) => ({ ...csvEvent(line), amount: Number(line.slice(line.lastIndexOf(',') + 1)) }),
  compare: (a, b) => compareBytes(a.user, b.user) || b.amount - a.amount || a.id - b.id,
};
