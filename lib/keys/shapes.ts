// The shape of an object is the names of its members, in order. Records mostly have the same few shapes.

import { type ByteReader, ByteWriter, sameBytes } from '../base/bytes.js';

/** The shapes that begin with some names. */
interface Node<T> {
  /** Set if those names are a whole shape. */
  value?: T;
  /** The name that followed last time, and its node. */
  name?: string;
  next?: Node<T>;
  others?: Map<string, Node<T>>;
}

/** Names may be data, so a cache starts again once it has this many. A long name counts as several. */
const MAX_CACHED_NAMES = 32_768;
const CHARACTERS_PER_NAME = 64;

/** Keeps what `make` gives for each shape. */
export class ShapeCache<T> {
  readonly #make: (names: string[]) => T;
  #root: Node<T> = {};
  readonly #byText = new Map<string, T>();
  readonly #latestText = new ByteWriter();
  #latest: T | undefined;
  #size = 0;

  constructor(make: (names: string[]) => T) {
    this.#make = make;
  }

  ofNames(names: string[]): T {
    if (this.#size > MAX_CACHED_NAMES) this.#clear();
    let node = this.#root;
    for (let i = 0; i < names.length; i++) node = node.name === names[i] ? node.next! : turn(node, names[i]);
    if (node.value !== undefined) return node.value;
    for (const { length } of names) this.#size += 1 + length / CHARACTERS_PER_NAME;
    return (node.value = this.#make(names));
  }

  /** The bytes have the names as JSON strings, with commas between them. */
  ofText(input: ByteReader, start: number, end: number): T {
    const latest = this.#latestText;
    if (
      end - start === latest.length &&
      this.#latest !== undefined &&
      sameBytes(latest, 0, input, start, latest.length)
    )
      return this.#latest;
    const text = input.text(start, end);
    if (!this.#byText.has(text)) {
      const value = this.ofNames(JSON.parse(`[${text}]`) as string[]);
      this.#byText.set(text, value);
    }
    latest.length = 0;
    latest.appendFrom(input, start, end);
    return (this.#latest = this.#byText.get(text)!);
  }

  #clear(): void {
    this.#root = {};
    this.#byText.clear();
    this.#size = 0;
  }
}

function turn<T>(node: Node<T>, name: string): Node<T> {
  if (node.next) (node.others ??= new Map()).set(node.name!, node.next);
  node.name = name;
  return (node.next = node.others?.get(name) ?? {});
}
