// Compiles the programs in typings/ against the built package, as strictly as a user can.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import tap from 'tap';
import { globSync } from 'tinyglobby';
import ts from 'typescript';

const EXPECTED = /\/\/ @ts-expect-error: (.*)/;
const pathOf = (name) => join(import.meta.dirname, 'typings', name);

const PROGRAMS = ['chain.mts', 'load.mts', 'reports.mts', 'stages.mts'];

const wide = `import { read } from 'spillway';
  interface Wide { ${Array.from({ length: 100 }, (_, i) => `f${i}: ${i % 2 ? 'string' : 'number'}`).join('; ')} }
  export const rows: { f1: string; n: number }[] = await read<Wide>('a.csv')
    .filter((row) => row.f0 > 1)
    .sort({ by: ['f99:nocase', 'f2:desc', (row) => row.f4] })
    .map((row) => ({ ...row, extra: row.f2 * 2 }))
    .join(read<Wide>('b.csv'), { on: 'f1,f3=f5', how: 'left' })
    .sort({ by: 'f98_right:num:desc', per: 'f7', limit: 2 })
    .join(read<Wide>('c.csv'), { on: 'f9', how: 'semi' })
    .group({ by: ['f1', 'f11:day'], agg: { n: 'count', top: 'p95:extra', all: 'list:f6_right' } })
    .filter((row) => row.top > 0)
    .select('f1', 'n')
    .take(5)
    .toArray();`;

// With the marks out of force, the compiler shows its errors, and their words can be checked.
const texts = new Map([
  ...PROGRAMS.map((name) => [pathOf(name), readFileSync(pathOf(name), 'utf8')]),
  [pathOf('wide.mts'), wide],
]);
const options = {
  strict: true,
  exactOptionalPropertyTypes: true,
  module: ts.ModuleKind.NodeNext,
  target: ts.ScriptTarget.ES2022,
  types: ['node'],
};
const host = ts.createCompilerHost(options);
host.readFile = (path) => texts.get(path)?.replaceAll('@ts-expect-error', '') ?? ts.sys.readFile(path);
const examples = globSync('*.mts', { cwd: join(import.meta.dirname, '../examples'), absolute: true });
const program = ts.createProgram([...texts.keys(), ...examples], options, host);

function errorsIn(path) {
  const file = program.getSourceFile(path);
  return [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)].map(
    ({ start, messageText }) => ({
      line: file.getLineAndCharacterOfPosition(start).line + 1,
      text: ts.flattenDiagnosticMessageText(messageText, '\n'),
    }),
  );
}

tap.test('ten steps on a row of 100 fields compile with little work', async (t) => {
  t.strictSame(errorsIn(pathOf('wide.mts')), []);
  // TypeScript gives up on an expression at five million.
  t.ok(program.getInstantiationCount() < 100_000, `${program.getInstantiationCount()} instantiations`);
});

tap.test('the published declarations compile', async (t) => {
  const published = program
    .getSourceFiles()
    .filter(({ fileName }) => fileName.startsWith(join(import.meta.dirname, '../dist')));
  t.ok(published.length > 0);
  t.strictSame(
    published.flatMap(({ fileName }) => errorsIn(fileName)),
    [],
  );
});

for (const path of [...PROGRAMS.map(pathOf), ...examples]) {
  tap.test(path.split('/').slice(-2).join('/'), async (t) => {
    const lines = readFileSync(path, 'utf8').split('\n');
    const wordsFor = (line) => EXPECTED.exec(lines[line - 2])?.[1];
    const errors = errorsIn(path);
    t.strictSame(
      errors.filter(({ line }) => !wordsFor(line)),
      [],
      'what is right compiles',
    );
    for (let line = 2; line <= lines.length; line++)
      if (wordsFor(line))
        t.match(
          errors
            .filter((error) => error.line === line)
            .map(({ text }) => text)
            .join(),
          wordsFor(line),
          `line ${line}`,
        );
  });
}
