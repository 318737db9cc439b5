import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import * as groups from './suites/groups.mjs';
import * as growth from './suites/growth.mjs';
import * as joins from './suites/joins.mjs';
import * as memory from './suites/memory.mjs';
import * as reports from './suites/reports.mjs';
import * as scaling from './suites/scaling.mjs';
import * as scripts from './suites/scripts.mjs';
import * as shapes from './suites/shapes.mjs';
import * as speed from './suites/speed.mjs';
import { inClone } from './tools.mjs';

const SUITES = { speed, scripts, groups, joins, reports, scaling, memory, shapes, growth };
const ALL_CASES = Object.values(SUITES).flatMap((suite) => suite.cases);

const OPTIONAL_PEERS = ['clickhouse', 'polars'];

const namesOf = (cases) => cases.map((each) => each.name);
export const toolIdsOf = (cases) => new Set(cases.flatMap((each) => each.tools.map((tool) => tool.id)));

export const USAGE = `Usage: npm run bench -- [SUITE | CASE]... [OPTION]...

Runs the suites speed, scripts, groups, joins and reports unless others are named. Tables go to stdout and progress to stderr.
The exit status is 1 if a tool fails or its output is wrong; a missed target is only reported.

${Object.entries(SUITES)
  .map(([name, suite]) => `  ${name.padEnd(9)}${namesOf(suite.cases).join(' ')}`)
  .join('\n')}

growth needs about 20 GB of disk while it runs.

  --only TOOL,...  some of: ${[...toolIdsOf(ALL_CASES)].join(' ')}
  --with TOOL,...  also these, which take 700 MB to install: ${OPTIONAL_PEERS.join(' ')}
  --against DIR    also Spillway as the built clone in DIR has it
  --flights FILE   the flights of nycflights13 as CSV, without which that case is left out
  --runs N         runs of each tool (3)
  --scale X        multiplies the number of rows (1)
  --dir DIR        cached inputs, outputs and spills (spillway-bench in the temp folder)
  --chart FILE     draws the speed suite as SVG
  --figures FILE   also writes the tables there, without targets and verdicts`;

const OPTIONS = {
  only: { type: 'string' },
  with: { type: 'string' },
  against: { type: 'string' },
  flights: { type: 'string' },
  runs: { type: 'string', default: '3' },
  scale: { type: 'string', default: '1' },
  dir: { type: 'string', default: join(tmpdir(), 'spillway-bench') },
  chart: { type: 'string' },
  figures: { type: 'string' },
  help: { type: 'boolean', short: 'h' },
};

/** Turns the command line into settings, and suites that hold only the chosen cases and tools. */
export function parsePlan(args) {
  const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
  const [runs, scale] = [Number(values.runs), Number(values.scale)];
  if (!Number.isInteger(runs) || runs < 1) throw new Error('--runs takes a positive whole number');
  if (!Number.isFinite(scale) || scale <= 0) throw new Error('--scale takes a positive number');

  const usual = [...toolIdsOf(ALL_CASES)].filter((id) => !OPTIONAL_PEERS.includes(id));
  const toolIds = [...(values.only?.split(',') ?? usual), ...(values.with?.split(',') ?? [])];
  const suites = select(
    positionals.length > 0 ? positionals : ['speed', 'scripts', 'groups', 'joins', 'reports'],
    toolIds,
    values,
  );
  for (const { tools } of values.against ? suites.flatMap(({ cases }) => cases) : [])
    tools.push(
      ...tools.filter(({ id }) => id === 'spillway').map((tool) => inClone(tool, resolve(values.against))),
    );
  if (suites.length === 0) throw new Error('none of those cases runs those tools');
  if (values.chart && suites[0].name !== 'speed') throw new Error('--chart needs a case of the speed suite');
  return {
    suites,
    runs,
    scale,
    dir: resolve(values.dir),
    chart: values.chart,
    figures: values.figures,
    given: values,
    help: values.help,
  };
}

function select(names, toolIds, given) {
  requireKnown('suite or case', names, [...Object.keys(SUITES), ...namesOf(ALL_CASES)]);
  requireKnown('tool', toolIds, [...toolIdsOf(ALL_CASES)]);

  const suites = Object.entries(SUITES).map(([name, { cases, report }]) => {
    const named = cases.filter((each) => names.includes(name) || names.includes(each.name));
    const chosen = cases
      .filter((each) => named.some((other) => other === each || other.baseline === each.name))
      .filter(({ inputs }) => inputs.every((input) => !input.given || given[input.given]))
      .map((each) => ({ ...each, tools: each.tools.filter((tool) => toolIds.includes(tool.id)) }));
    return { name, report, cases: chosen.filter((each) => each.tools.length > 0) };
  });
  return suites.filter((suite) => suite.cases.length > 0);
}

function requireKnown(kind, names, known) {
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new Error(`no ${kind} is called '${unknown}'; see --help`);
}
