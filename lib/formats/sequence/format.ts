import type { ItemFormat, ReadOptions } from '../item-format.js';
import { readBlocks, readRecords } from './body.js';
import { type Form, formToRead, givenForm, isText, type Role, TEXT_BYTES } from './classes.js';
import { ItemDecoder } from './decoder.js';
import { SequenceFormatter } from './formatter.js';
import { readHeader } from './header.js';
import { SequenceInput } from './input.js';
import { headerAt, type SequenceBookmark } from './splits.js';

/** Hadoop's SequenceFiles. An item is `{ key, value }`. */
export const sequence: ItemFormat = {
  async *read(space, source, options: ReadOptions & { bookmark?: SequenceBookmark }) {
    const { bookmark } = options;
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
    for await (const items of readBody(input, header, decoder)) {
      yield items;
      await space.checkpoint();
    }
  },

  createFormatter: (options) => new SequenceFormatter(options),
};
