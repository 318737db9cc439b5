import { checkChoice } from '../../base/options.js';
import { sequence } from '../sequence/format.js';
import { csv, tsv } from './csv.js';
import type { ItemFormat } from './item-format.js';
import { json, ndjson } from './json.js';
import { lines } from './lines.js';

const FORMATS = { lines, ndjson, json, csv, tsv, sequence };

export type Format = keyof typeof FORMATS;

export function itemFormat(name: Format): ItemFormat {
  return FORMATS[checkChoice('the format', name, Object.keys(FORMATS) as Format[])];
}
