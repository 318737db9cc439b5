import { execFileSync } from 'node:child_process';
import { rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { digest, verify } from '../check/verify.mjs';
import { generate } from '../data/generate.mjs';
import { timeProcess } from './process.mjs';

/**
 * Runs a case's tools in interleaved rounds, so that a slow spell of the machine hits all alike.
 * Returns the case with the input's size and, for each tool, its medians or `failed`.
 */
export async function measureCase(spec, { runs, scale, dir, scratch, given }) {
  const inputs = [];
  for (const { workload, rows, fixed, temporary, given: option } of spec.inputs) {
    const count = fixed ? rows : Math.ceil(rows * scale);
    inputs.push(given[option] ?? (await generate(workload, count, temporary ? scratch : dir, scratch)));
  }
  const expected = await spec.expect(...inputs);
  const { size: bytes } = await stat(inputs[0]);

  const trials = spec.tools.map((tool) => new Trial(tool, inputs, expected, scratch));
  for (let round = 0; round < runs * (spec.repeat ?? 1); round++) {
    for (const trial of trials) if (!trial.failed) await trial.run(spec.name);
  }

  await Promise.all(inputs.filter((_, i) => spec.inputs[i].temporary).map((file) => rm(file)));
  return { ...spec, bytes, results: trials.map((trial) => trial.result()) };
}

/** One tool's runs on one case. */
class Trial {
  failed = false;
  #samples = [];
  #verified = new Set();

  constructor(tool, inputs, expected, scratch) {
    Object.assign(this, { tool, inputs, expected, scratch });
  }

  async run(caseName) {
    const { tool, inputs, scratch } = this;
    const output = join(scratch, 'output');
    const stdout = tool.opensOutput ? '/dev/null' : output;
    try {
      // One tool's unwritten pages would slow the next.
      execFileSync('sync');
      await warm(inputs, output);
      const sample = await timeProcess(tool.command(inputs, output), stdout, scratch);
      await this.#check(output);
      this.#samples.push(sample);
      console.error(`${caseName}: ${tool.label} ${sample.wall.toFixed(3)} s`);
    } catch (error) {
      this.failed = true;
      console.error(`${caseName}: ${tool.label} FAILED: ${error.message}`);
    } finally {
      await rm(output, { force: true });
    }
  }

  /** Bytes that have passed once need only be recognized the next time. */
  async #check(output) {
    const { tool, inputs, expected } = this;
    const hash = await digest(output);
    if (this.#verified.has(hash)) return;
    await (tool.verify ? tool.verify(output, inputs) : verify(output, expected, tool));
    this.#verified.add(hash);
  }

  result() {
    const { tool, failed } = this;
    const of = (figure) => (failed ? NaN : median(this.#samples.map((sample) => sample[figure])));
    const walls = this.#samples.map(({ wall }) => wall);
    return {
      ...{ id: tool.id, label: tool.label, failed },
      ...{ wall: of('wall'), cpu: of('cpu'), rss: of('rss') },
      ...{ share: of('share'), writerShare: of('writerShare'), imbalance: of('imbalance') },
      spread: failed ? [NaN, NaN] : [Math.min(...walls), Math.max(...walls)],
    };
  }
}

/**
 * Gives every tool its input from the page cache, whatever the one before it pushed out, and pages for
 * its spills and output that were just in use. A virtual machine's host takes idle pages back, and
 * fetching them again can take longer than the sort.
 */
async function warm(files, spare) {
  execFileSync('sh', ['-c', 'cat "$@" "$@" "$@" > "$0"', spare, ...files]);
  await rm(spare);
}

function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}
