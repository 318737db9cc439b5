// Code that is generated for a list of members. An object literal is several times as fast as assignments by name, and
// a call that has a place of its own in the code is inlined. Names enter the code only as JSON string literals.

import { Mismatch } from '../base/errors.js';

/** Generating takes as long as this many calls do without it. */
export const layoutPolicy = { callsBeforeGenerating: 200 };

/** Runs `body` with the constants in scope. Gives nothing where the host forbids code generation. */
function generate<Result>(constants: Record<string, unknown>, body: string): Result | undefined {
  try {
    return new Function(...Object.keys(constants), body)(...Object.values(constants)) as Result;
  } catch (error) {
    if (error instanceof EvalError) return undefined;
    throw error;
  }
}

/** Declares `f0`, `f1` and so on, for the items of `functions`. */
function declarations(count: number): string {
  return Array.from({ length: count }, (_, i) => `const f${i} = functions[${i}];`).join('');
}

class Adopter {
  constructor(object: object) {
    return object;
  }
}

/**
 * In Node 20, `{ ...row, added }` clones the row with a hidden class of its own, and adding to that clone takes two
 * microseconds. A row with a private field, which no other code can see, is copied the ordinary way in a tenth of the time.
 */
class Spreadable extends Adopter {
  // @ts-expect-error -- only its presence matters
  #mark: undefined; // eslint-disable-line no-unused-private-class-members
}

const SPREADS_SLOWLY = parseInt(process.versions.v8) < 12;

/** Makes objects of these members, each read in turn by its own function. Of two with one name, the last counts. */
export class ObjectBuilder<Input> {
  build: (input: Input) => object;

  constructor(names: string[], reads: ((input: Input) => unknown)[]) {
    let calls = 0;
    this.build = (input) => {
      if (++calls === layoutPolicy.callsBeforeGenerating) {
        // Only a computed __proto__ is a member.
        const members = names.map(
          (name, i) => `${name === '__proto__' ? '["__proto__"]' : JSON.stringify(name)}: f${i}(input)`,
        );
        const object = SPREADS_SLOWLY ? `new Spreadable({ ${members.join()} })` : `({ ${members.join()} })`;
        const body = `${declarations(reads.length)} return (input) => ${object};`;
        this.build = generate({ functions: reads, Spreadable }, body) ?? this.build;
      }
      return Object.fromEntries(names.map((name, i) => [name, reads[i](input)]));
    };
  }
}

/** Gives each of these members of an object to its own function in turn. A `Mismatch` gains the member's name. */
export class MemberWriter<Output> {
  write: (object: object, out: Output) => void;

  constructor(names: string[], writes: ((value: never, out: Output) => void)[]) {
    const within = (i: number, error: unknown): unknown => Mismatch.within(names[i], error);
    let calls = 0;
    this.write = (object, out) => {
      if (++calls === layoutPolicy.callsBeforeGenerating) {
        const steps = names.map((name, i) => `f${i}(object[${JSON.stringify(name)}], out); i++;`);
        const body = `${declarations(writes.length)} return (object, out) => {
          let i = 0;
          try { ${steps.join('')} } catch (error) { throw within(i, error); }
        };`;
        this.write = generate({ functions: writes, within }, body) ?? this.write;
      }
      let i = 0;
      try {
        for (; i < names.length; i++) writes[i]((object as Record<string, never>)[names[i]], out);
      } catch (error) {
        throw within(i, error);
      }
    };
  }
}
