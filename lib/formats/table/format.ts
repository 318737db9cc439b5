// The formats that are for people to read.

import type { FileFormat, Screen } from '../format.js';
import { formatterOfRows } from '../row-formatter.js';
import { AlignedTable, MarkdownTable } from './aligned.js';
import { barsSink } from './bars.js';
import type { Layout } from './layout.js';
import { FittedTable } from './screen.js';
import { textSink } from './sink.js';
import { Blocks } from './vertical.js';

function laidOut(newLayout: (screen?: Screen) => Layout): FileFormat {
  return {
    extensions: [],
    isUntyped: true,
    sink: (context) => textSink(context, () => newLayout(context.screen)),
    formatter: (options) => formatterOfRows(newLayout(), options),
  };
}

export const table = laidOut((screen) => (screen ? new FittedTable(screen) : new AlignedTable()));
export const vertical = laidOut(() => new Blocks());
export const bars: FileFormat = { extensions: [], sink: barsSink };

/** Its header cannot come again, so even on a screen it waits for all members. */
export const markdown: FileFormat = {
  ...laidOut(() => new MarkdownTable()),
  extensions: ['md', 'markdown'],
  sink: (context) => textSink({ ...context, screen: undefined }, () => new MarkdownTable()),
};
