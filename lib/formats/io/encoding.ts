import { TextDecoder } from 'node:util';
import { inputError, optionError, show } from '../../base/errors.js';
import { type ByteSource, chunkSource } from './source.js';

export function decoderOf(encoding: string): TextDecoder {
  try {
    return new TextDecoder(encoding, { fatal: true });
  } catch {
    throw optionError(`encoding must be a name such as utf-16le or windows-1252, but is ${show(encoding)}`);
  }
}

async function* texts(source: ByteSource, decoder: TextDecoder): AsyncGenerator<string> {
  let line = 1;
  const decode = (piece?: Buffer): string => {
    try {
      return decoder.decode(piece, { stream: piece !== undefined });
    } catch (cause) {
      const problem = `the text here or soon after is not valid ${decoder.encoding}; check --encoding`;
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
