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
