const SEED = 20261225;
const VOCABULARY_SIZE = 200_000;

/** Seeded values (Mulberry32). Every draw moves the state, so the order of calls decides the data. */
export class Random {
  #state = SEED;
  #vocabulary = Array.from({ length: VOCABULARY_SIZE }, () => this.text(2 + this.below(9), 'a', 26));

  fraction() {
    let bits = (this.#state = (this.#state + 0x6d2b79f5) | 0);
    bits = Math.imul(bits ^ (bits >>> 15), bits | 1);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
    return ((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32;
  }

  below(limit) {
    return Math.floor(this.fraction() * limit);
  }

  pick(choices) {
    return choices[this.below(choices.length)];
  }

  /** Draws `length` characters from the `span` that start at `first`. */
  text(length, first, span) {
    let text = '';
    while (text.length < length) text += String.fromCharCode(first.charCodeAt(0) + this.below(span));
    return text;
  }

  /** Ranks are log-uniform, so a few words are very common, as in real text. */
  word() {
    return this.#vocabulary[Math.floor(VOCABULARY_SIZE ** this.fraction()) - 1];
  }
}
