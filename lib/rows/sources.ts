// The two starts of a chain, and `desc`.

import { optionError, show } from '../base/errors.js';
import { checkFunction, checkOptions } from '../base/options.js';
import { planBudget } from '../engine/budget.js';
import { RESOURCE_OPTIONS } from '../engine/workspace.js';
import { isBinaryName } from '../formats/sinks.js';
import { TEXT_OPTIONS } from '../formats/text/options.js';
import { compressionOf } from '../io/compression.js';
import type { Specs } from '../keys/key-spec.js';
import { KEY_OPTIONS } from '../keys/notation.js';
import { parseCursor } from '../plan/cursor.js';
import type { Plan, ChainResources } from '../plan/nodes.js';
import { NEEDS_FILES } from '../plan/resume.js';
import type { StandardSchema } from '../plan/user-code.js';
import { checkStageOptions, STAGE_OPTIONS } from '../streams/stage.js';
import { validateStep } from './calls.js';
import { fromStep, type ReadInput, readStep } from './inputs.js';
import type { FromOptions, ReadRowsOptions } from './options.js';
import { type Many, Rows } from './rows.js';
import { releasingOnError } from './single-use.js';
import type { Checked, Descending, Row, TypesMistake, TypesOf } from './specs.js';
import { pathOf } from './targets.js';

interface WithSchema<Schema> {
  /** A Standard Schema, such as one of zod or valibot. Its output is the row, and a record that it refuses is bad input. */
  schema: Schema;
}

type TypesIn<Schema extends StandardSchema> = NonNullable<Schema['~standard']['types']>;

const FROM_OPTIONS = [...RESOURCE_OPTIONS, ...STAGE_OPTIONS, 'schema', 'rejects', 'onReject'] as const;
const READ_OPTIONS = [
  'format',
  'types',
  'union',
  'parse',
  'withFile',
  'name',
  'after',
  ...TEXT_OPTIONS,
  ...KEY_OPTIONS,
  ...FROM_OPTIONS,
] as const;

type GivenOptions = ReadRowsOptions & Partial<WithSchema<StandardSchema>>;

function rejectsPathOf(given: string | URL): string {
  const path = pathOf(given);
  if (typeof path !== 'string' || path === '')
    throw optionError(`rejects must be a path, but is ${show(given)}`);
  if (isBinaryName(path) || compressionOf(path, 'write'))
    throw optionError(`rejects are written as plain NDJSON, so ${path} needs another extension`);
  return path;
}

function resourcesOf({ rejects, after, ...options }: GivenOptions): ChainResources {
  planBudget(options.memory, options.parallel);
  checkStageOptions(options);
  if (options.onReject !== undefined) checkFunction('onReject', options.onReject);
  return {
    ...options,
    rejects: rejects === undefined ? undefined : rejectsPathOf(rejects),
    after: after === undefined || after === null || after === '' ? undefined : parseCursor(after),
  };
}

function rowsOf(source: Plan, { schema }: GivenOptions): Rows<unknown> {
  return Rows.of(schema === undefined ? source : validateStep(source, schema));
}

/**
 * The records of CSV, TSV, NDJSON, JSON or Parquet, as a schema checks and converts them. It gets the cells of CSV as
 * strings, unless `types` names them, and no member for an empty one.
 *
 * @example
 * read('orders.csv', { schema: z.object({ id: z.string(), amount: z.coerce.number() }), rejects: 'bad.ndjson' });
 */
export function read<Schema extends StandardSchema, const Types extends Specs = never>(
  input: ReadInput | readonly ReadInput[],
  options: ReadRowsOptions<Types> &
    WithSchema<Schema> &
    Checked<TypesMistake<TypesIn<Schema>['input'], Types>>,
): Rows<TypesIn<Schema>['output']>;
/**
 * The records of CSV, TSV, NDJSON, JSON or Parquet, read as the commands read them. `T` is your word for what they hold,
 * and is not checked. In CSV, a column of numbers gives numbers, and an empty cell gives null.
 *
 * @example
 * read<Flight>('flights.csv.gz', { nulls: ['NA'], memory: '256M' });
 */
export function read<T = Row>(
  input: ReadInput | readonly ReadInput[],
  options?: ReadRowsOptions & NoInfer<TypesOf<T>>,
): Rows<T>;
export function read(input: ReadInput | readonly ReadInput[], options: GivenOptions = {}): Rows<unknown> {
  return releasingOnError([input].flat(), () => {
    checkOptions('read', options, READ_OPTIONS);
    return rowsOf(readStep(input, { ...options }, resourcesOf(options)), options);
  });
}

/**
 * The items of any iterable or async iterable, as a schema checks and converts them.
 *
 * @example
 * from(messages, { schema: Order });
 */
export function from<Schema extends StandardSchema>(
  items: Many<unknown>,
  options: FromOptions & WithSchema<Schema>,
): Rows<TypesIn<Schema>['output']>;
/**
 * The items of an array, a generator, a stream, or any other iterable or async iterable.
 *
 * @example
 * from(database.query('SELECT * FROM clicks'), { memory: '64M' });
 */
export function from<T>(items: Many<T>, options?: FromOptions): Rows<T>;
export function from(items: Many<unknown>, options: GivenOptions = {}): Rows<unknown> {
  return releasingOnError([items], () => {
    if (options && 'after' in options) throw optionError(`from takes no cursor: ${NEEDS_FILES}`);
    checkOptions('from', options as FromOptions & Partial<WithSchema<StandardSchema>>, FROM_OPTIONS);
    return rowsOf(fromStep(items, resourcesOf(options)), options);
  });
}

/**
 * Turns the order of a key that is a function around. Empty values stay last.
 *
 * @example
 * trips.sort({ by: desc((trip) => trip.fare / trip.km) });
 */
export function desc<T, Value>(key: (row: T) => Value): Descending<T, Value> {
  if (typeof key === 'string')
    throw optionError(`desc takes a function; for a field, write ${show(`${key}:desc`)}`);
  checkFunction('the key of desc', key);
  return { key, descending: true };
}
