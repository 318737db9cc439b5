import { TextDecoder } from 'node:util';
import { inputError, message, option, optionError, show } from '../base/errors.js';
import { type ByteSource, chunkSource } from './source.js';

export function decoderOf(encoding: string): TextDecoder {
  try {
    return new TextDecoder(encoding, { fatal: true });
  } catch {
    throw optionError(`encoding must be a name such as utf-16le or windows-1252, but is ${show(encoding)}`);
  }
}

/** UTF-16 comes in two byte orders, and its BOM is a better witness than the name that was given. */
async function withByteOrder(source: ByteSource, named: TextDecoder): Promise<TextDecoder> {
  if (!named.encoding.startsWith('utf-16')) return named;
  const bom = (await source.peek(({ length }) => length >= 2)).toString('hex', 0, 2);
  return decoderOf({ feff: 'utf-16be', fffe: 'utf-16le' }[bom] ?? named.encoding);
}

async function* texts(source: ByteSource, named: TextDecoder): AsyncGenerator<string> {
  const decoder = await withByteOrder(source, named);
  let line = 1;
  const decode = (piece?: Buffer): string => {
    try {
      return decoder.decode(piece, { stream: piece !== undefined });
    } catch (cause) {
      const problem = message`the text here or soon after is not valid ${decoder.encoding}; check ${option('encoding')}`;
      throw inputError(problem, { file: source.name, line, cause });
    }
  };
  for await (const piece of source.pieces()) {
    const text = decode(piece);
    for (let at = 0; (at = text.indexOf('\n', at) + 1) > 0;) line++;
    yield text;
  }
  yield decode();
}

/** The source's text in UTF-8. */
export function decoded(source: ByteSource, encoding: string): ByteSource {
  return chunkSource(source.name, texts(source, decoderOf(encoding)), () => source.close());
}
