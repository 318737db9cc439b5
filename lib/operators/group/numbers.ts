/** A row of doubles for each slot. Accumulators share it, so that a group's state is one cache line. */
export class Numbers {
  #values = new Float64Array(0);
  #width = 0;
  #rows = 0;

  get size(): number {
    return this.#rows * this.#width * Float64Array.BYTES_PER_ELEMENT;
  }

  /** All columns come before the first row. */
  addColumn(): number {
    return this.#width++;
  }

  /** Makes sure that the slot has a row. */
  reach(slot: number): void {
    this.#rows = Math.max(this.#rows, slot + 1);
    if (this.#rows * this.#width <= this.#values.length) return;
    const old = this.#values;
    this.#values = new Float64Array(2 * this.#rows * this.#width);
    this.#values.set(old);
  }

  get(slot: number, column: number): number {
    return this.#values[slot * this.#width + column];
  }

  set(slot: number, column: number, value: number): void {
    this.#values[slot * this.#width + column] = value;
  }
}
