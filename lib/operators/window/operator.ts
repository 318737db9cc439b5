// Checks and binds the keys and functions of a window.

import { message, option, optionError, show } from '../../base/errors.js';
import { KeyType } from '../../kernel/protocol.js';
import { orderOfKeys } from '../../keys/collation.js';
import { type Keys, type KeySpec, keyText, parseKeySpecs } from '../../keys/key-spec.js';
import type { KeyOptions } from '../../keys/notation.js';
import { asGroup, asKeyCell, type Field, ordered, unordered } from '../../types/field.js';
import { checkDistinct } from '../../types/names.js';
import { type Column, renamed } from '../../types/schema.js';
import { type Aggregates, isAggregateWord, listAggregates } from '../group/aggregates.js';
import { type BoundTableOperator, clause, type Operand, type TableOperator } from '../operator.js';
import { framed } from './frames.js';
import { fill, lag, lead, ranking, session, share } from './neighbours.js';
import type { Ask, WindowFunction } from './row.js';
import { type FunctionSpec, functionText, nameOfFunction, parseFunction } from './specs.js';
import { Wholes } from './wholes.js';
import { window, type Windowing, withAdded } from './window.js';

export interface WindowRequest extends KeyOptions {
  per?: Keys | undefined;
  by?: Keys | undefined;
  agg?: Aggregates | undefined;
  keepOrder?: boolean | undefined;
}

function isWhole({ verb, frame }: FunctionSpec): boolean {
  return isAggregateWord(verb) && !frame;
}

function isTimed({ frame }: FunctionSpec): boolean {
  return frame?.seconds !== undefined;
}

/** A span is measured in the first key, which must then order by its instant. */
function withTime([first, ...others]: KeySpec[], timed: FunctionSpec): KeySpec[] {
  if (first && !first.descending && (first.compute || [KeyType.Auto, KeyType.Date].includes(first.type)))
    return [{ ...first, type: KeyType.Date }, ...others];
  throw optionError(
    message`${show(functionText(timed))} measures time, so ${option('by')} must start with a date in rising order, as in ${option('by', 'ts')}`,
  );
}

async function bind(
  operand: Operand,
  per: KeySpec[],
  by: KeySpec[],
  specs: FunctionSpec[],
  keepsOrder: boolean,
): Promise<BoundTableOperator> {
  const { schema, options, reading } = operand;
  const groupKeys = asGroup(await operand.keys(per));
  const orderKeys = (await operand.keys(by)).map(ordered);
  const keys = [...groupKeys, ...orderKeys];
  const bound = await operand.aggregates(specs);
  const aggregates = bound.filter(([spec]) => isWhole(spec));
  const wholes = aggregates.length > 0 ? new Wholes(aggregates, options) : undefined;

  const fields: Field[] = [];
  const ask: Ask = (field) => fields.push(field) - 1;
  const time = specs.some(isTimed) ? ask(asKeyCell(unordered(orderKeys[0], KeyType.Date))) : -1;
  const functions = specs.map((spec, i): WindowFunction | number => {
    const { verb, frame } = spec;
    const field = bound[i][1]!;
    if (isWhole(spec)) return aggregates.indexOf(bound[i]);
    if (isAggregateWord(verb)) return framed(spec, field, { time, ask, options });
    if (verb === 'lag' || verb === 'lead') return { lag, lead }[verb](field, frame!.rows!, ask);
    if (verb === 'fill' || verb === 'share') return { fill, share }[verb](field, ask);
    return verb === 'session' ? session(time, frame!.seconds!) : ranking(verb);
  });
  const named = (column: Column, i: number): Column => ({
    ...renamed(column, nameOfFunction({ ...specs[i], field: bound[i][1] })),
    isAlias: specs[i].alias !== undefined,
  });
  const windowing: Windowing = {
    ...{ keys, keepsOrder, reading, fields, functions, named, wholes },
    hasGroups: per.length > 0,
    groupOrder: orderOfKeys(groupKeys, options),
    order: orderOfKeys(keys, options),
  };
  const columns = functions.map((each, i) =>
    named(typeof each === 'number' ? wholes!.columns[each] : each.column, i),
  );
  return { schema: withAdded(schema, columns), keys, write: (...given) => window(...given, windowing) };
}

export function windowOperator({
  per: groupKeys,
  by: orderKeys,
  agg,
  keepOrder = false,
}: WindowRequest): TableOperator {
  if (agg === undefined)
    throw optionError(
      message`window needs ${option('agg')}, to say which columns it adds, as in ${option('agg', 'sum:amount:running')}`,
    );
  const specs = listAggregates(agg).map(parseFunction);
  checkDistinct(specs.map(nameOfFunction), 'name one, as in total=sum:amount');
  const [per, given] = [parseKeySpecs('per', groupKeys), parseKeySpecs('by', orderKeys)];
  const timed = specs.find(isTimed);
  const by = timed ? withTime(given, timed) : given;
  return {
    takes: 'cells',
    words: [
      'window',
      ...clause('per', per.map(keyText)),
      ...clause('by', by.map(keyText)),
      ...clause('with', specs.map(functionText)),
      ...(keepOrder ? ['in order'] : []),
    ],
    once: 'windowed',
    reads: [...per, ...by, ...specs.flatMap(({ field }) => field ?? [])],
    sorts: 1 + Number(keepOrder || specs.some(isWhole)),
    bind: (operand) => bind(operand, per, by, specs, keepOrder),
  };
}
