import { Workspace } from '../engine/workspace.js';
import { fileSource, STDIN } from '../io/file-source.js';
import { groupText } from '../operators/group/group-text.js';
import { Grouping } from '../operators/group/grouping.js';
import {
  ESCAPE_FLAG,
  INPUT_FLAGS,
  KEY_FLAGS,
  OUTPUT_FLAG,
  RESOURCE_FLAGS,
  resourceOptions,
  tableOptions,
} from './common-flags.js';
import type { Arguments, Command } from './flags.js';
import { writing } from './reporting.js';

function run(args: Arguments): Promise<void> {
  const options = tableOptions(args);
  const resources = resourceOptions(args);
  const grouping = new Grouping({ ...options, by: args.list('by'), agg: args.list('agg') });
  const sources = (args.operands.length > 0 ? args.operands : [STDIN]).map((path) => fileSource(path));
  return writing(args, (monitor, write) => {
    const space = new Workspace({ ...resources, monitor }, grouping.ordering);
    return space.useUp(() => groupText(space, sources, grouping, options, write));
  });
}

export const command: Command = {
  usage: 'group --by KEY,... --agg AGGREGATE,... [OPTION]... [FILE]...',
  about: `Writes one record for each key of CSV, TSV, NDJSON or a JSON array, in key order and in the
same format. Sums are exact. Empty values are left out of aggregates.`,
  flags: {
    Groups: {
      by: { value: 'KEY,...', help: 'NAME[:num|date|text|nocase|natural|locale][:desc][:nullsfirst]' },
      agg: {
        value: 'AGGREGATE,...',
        help: '[NAME=]count|sum|mean|min|max|first|last[:FIELD] (default count)',
      },
      ...KEY_FLAGS,
    },
    Input: INPUT_FLAGS,
    Output: { ...OUTPUT_FLAG, ...ESCAPE_FLAG },
    Resources: RESOURCE_FLAGS,
  },
  examples: [
    'spillway group --by city --agg count,sum:amount sales.csv',
    'spillway group --by user.id --agg visits=count,last:path events.ndjson.gz',
    'spillway group --agg mean:amount sales.csv',
  ],
  run,
};
