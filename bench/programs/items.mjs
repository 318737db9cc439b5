// The items that the JavaScript contestants sort, so that all pay for the same comparisons.

export class Pair {
  constructor(first = 0, second = 0) {
    this.first = first;
    this.second = second;
  }

  static parse(line) {
    const tab = line.indexOf('\t');
    return new Pair(Number(line.slice(0, tab)), Number(line.slice(tab + 1)));
  }

  write(out) {
    out.writeInt(this.first);
    out.writeInt(this.second);
  }

  readFields(input) {
    this.first = input.readInt();
    this.second = input.readInt();
  }

  compareTo(other) {
    return this.first - other.first || other.second - this.second;
  }

  toString() {
    return `${this.first}\t${this.second}`;
  }
}

export const compareEvents = (a, b) => (a.user < b.user ? -1 : a.user > b.user ? 1 : b.ts - a.ts);

export const PAIR_KINDS = {
  struct: {
    parse(line) {
      const tab = line.indexOf('\t');
      return { a: Number(line.slice(0, tab)), b: Number(line.slice(tab + 1)) };
    },
    format: ({ a, b }) => `${a}\t${b}`,
    compare: (x, y) => x.a - y.a || y.b - x.b,
  },
  class: { parse: Pair.parse, format: (pair) => pair.toString(), compare: (x, y) => x.compareTo(y) },
};

export const withNetAndTop = (r) => ({ ...r, net: r.amount * 0.8, top: r.path.split('/')[1] });

/** Reads every cell of a row of strings, so that no parser gains by leaving one unmade. */
export const lengthOfCells = ({ id, user, ts, city, path, amount }) =>
  id.length + user.length + ts.length + city.length + path.length + amount.length;

/** The same for a row whose numbers are numbers. */
export const weightOf = ({ id, user, ts, city, path, amount }) =>
  ((id + ts + Math.round(100 * amount)) % 1000) + user.length + city.length + path.length;
