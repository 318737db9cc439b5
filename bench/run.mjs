import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { constants } from 'node:os';
import { join } from 'node:path';
import { measureCase } from './measure/case.mjs';
import { parsePlan, toolIdsOf, USAGE } from './plan.mjs';
import { prepare } from './prepare.mjs';
import { drawChart } from './report/chart.mjs';
import { describeRun } from './report/machine.mjs';
import { withoutTargets } from './report/markdown.mjs';

const FIGURES_TOP =
  '# Figures\n\nThe benchmark writes this page. [Performance](performance.md) has the method.';

async function run(plan) {
  const toolIds = toolIdsOf(plan.suites.flatMap((suite) => suite.cases));
  prepare(toolIds);
  const settings = { ...plan, scratch: makeScratch(plan.dir) };
  const parts = [describeRun(toolIds, plan)];
  console.log(parts[0]);

  for (const { name, cases, report } of plan.suites) {
    const measured = [];
    for (const each of cases) measured.push(await measureCase(each, settings));

    const heading = `\n## ${name[0].toUpperCase()}${name.slice(1)}`;
    parts.push([heading, ...report(measured)].filter(Boolean).join('\n\n'));
    console.log(parts.at(-1));
    if (plan.figures) writeFileSync(plan.figures, `${FIGURES_TOP}\n\n${withoutTargets(parts.join('\n'))}\n`);
    if (plan.chart && name === 'speed') writeFileSync(plan.chart, drawChart(measured));
    if (measured.some(({ results }) => results.some((result) => result.failed))) process.exitCode = 1;
  }
}

/** A folder for outputs, spills and uncached inputs, which goes when the benchmark ends or is stopped. */
function makeScratch(dir) {
  mkdirSync(dir, { recursive: true });
  const scratch = mkdtempSync(join(dir, 'scratch-'));
  process.on('exit', () => rmSync(scratch, { recursive: true, force: true, maxRetries: 3 }));
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(signal, () => process.exit(128 + constants.signals[signal]));
  }
  return scratch;
}

try {
  const plan = parsePlan(process.argv.slice(2));
  if (plan.help) console.log(USAGE);
  else await run(plan);
} catch (error) {
  console.error(`bench: ${error.message}`);
  process.exitCode = 2;
}
