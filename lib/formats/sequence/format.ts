// Hadoop's SequenceFiles. A row is `{ key, value }`.

import type { ObjectStream, Put } from '../../cells/object-sink.js';
import { objectSource } from '../../cells/object-source.js';
import type { Workspace } from '../../engine/workspace.js';
import type { ByteSource } from '../../io/source.js';
import { parseTypes, withNamedTypes } from '../../types/named-types.js';
import type { FileFormat, FileSource } from '../format.js';
import type { OpenOptions } from '../text/input.js';
import { readBlocks, readRecords } from './body.js';
import { type Form, formToRead, givenForm, isText, type Role, TEXT_BYTES } from './classes.js';
import { ItemDecoder } from './decoder.js';
import { SequenceFormatter } from './formatter.js';
import { readHeader } from './header.js';
import { SequenceInput } from './input.js';
import { headerAt, type SequenceBookmark, sequenceRanges } from './splits.js';

async function readPairs(
  space: Workspace,
  source: ByteSource,
  options: OpenOptions,
  put: Put,
): Promise<void> {
  const bookmark = options.bookmark as SequenceBookmark | undefined;
  const given = { key: givenForm('key', options.key), value: givenForm('value', options.value) };
  const input = new SequenceInput(space, source, options, bookmark?.offset);
  const header = bookmark ? headerAt(bookmark) : await readHeader(input);
  const formOf = (role: Role): Form => {
    const form = formToRead(role, header[`${role}Class`], given[role], input.place);
    return options.buffers && isText(form) ? TEXT_BYTES : form;
  };
  const forms = { key: formOf('key'), value: formOf('value') };
  const decoder = new ItemDecoder(input, forms, space.monitor, bookmark?.line);
  const readBody = header.compression === 'block' ? readBlocks : readRecords;
  for await (const { items, lines } of readBody(input, header, decoder)) {
    for (let i = 0; i < items.length; i++) {
      const wait = put(items[i], { file: source.name, item: lines[i] });
      if (wait) await wait;
    }
    await space.checkpoint();
  }
  source.close();
}

async function open(space: Workspace, sources: ByteSource[], options: OpenOptions): Promise<FileSource> {
  const streams = sources.map(
    (source): ObjectStream =>
      (put) =>
        readPairs(space, source, options, put),
  );
  const schema = withNamedTypes({ columns: [], open: { origin: 'stored' } }, parseTypes(options.types));
  return {
    ...objectSource(space, streams, schema, options),
    ...{ format: 'sequence', options, isDerived: false },
    async objects(put) {
      for (const stream of streams) await stream(put);
    },
  };
}

export const sequence: FileFormat = {
  extensions: ['seq'],
  // eslint-disable-next-line no-control-regex -- it is the version's byte
  binary: { title: 'a SequenceFile', signature: /^SEQ\x06/, open },
  splits: (space, { source, options, size, splitSize, monitor }) =>
    sequenceRanges(new SequenceInput(space, source, options), size, splitSize, monitor),
  formatter: (options) => new SequenceFormatter(options),
};
