// The public surface changes only on purpose. A line that api.txt loses needs an upgrade step in CHANGELOG.md.
// `RECORD_API=1 node test/api.test.mjs` writes it again.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import tap from 'tap';
import ts from 'typescript';
import { ROOT } from './support/command.mjs';

const RECORD = join(import.meta.dirname, 'api.txt');
const ENTRIES = {
  spillway: join(ROOT, 'dist/index.d.ts'),
  'spillway/hadoop': join(ROOT, 'dist/hadoop.d.ts'),
};

const program = ts.createProgram(Object.values(ENTRIES), {
  strict: true,
  module: ts.ModuleKind.NodeNext,
  types: ['node'],
});
const checker = program.getTypeChecker();
const isOurs = (symbol) => symbol.declarations?.[0].getSourceFile().fileName.startsWith(join(ROOT, 'dist'));

/** One line for each choice of a list of names, so that a new choice is a new line. */
function spell(label, type) {
  const flags = ts.TypeFormatFlags.NoTruncation | ts.TypeFormatFlags.InTypeAlias;
  const choices = type.isUnion() && type.types.some((each) => each.isStringLiteral()) ? type.types : [type];
  return choices.map(
    (choice) =>
      `${label}: ${checker.typeToString(choice, undefined, flags).replace(/import\("[^"]*"\)\./g, '')}`,
  );
}

function describe(label, type) {
  const members = type.isUnion()
    ? []
    : type.getProperties().filter((member) => isOurs(member) && /^[a-z]/i.test(member.name));
  if (members.length === 0) return spell(label, type);
  return members.flatMap((member) => spell(`${label}.${member.name}`, checker.getTypeOfSymbol(member)));
}

const lines = Object.entries(ENTRIES).flatMap(([entry, file]) =>
  checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file))).flatMap((exported) => {
    const symbol = exported.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
    const type =
      symbol.flags & ts.SymbolFlags.Type
        ? checker.getDeclaredTypeOfSymbol(symbol)
        : checker.getTypeOfSymbol(symbol);
    return describe(`${entry} ${exported.name}`, type);
  }),
);

const commands = { ...(await import('../dist/cli/reports.js')) };
for (const name of ['cat', 'sort', 'group', 'join', 'diff', 'split', 'run'])
  commands[name] = (await import(`../dist/cli/${name}.js`)).command;

for (const [name, command] of Object.entries(commands)) {
  for (const [long, { short, value, refusal }] of Object.values(command.flags).flatMap(Object.entries)) {
    if (!refusal)
      lines.push(`$ spillway ${name} ${short ? `-${short} ` : ''}--${long}${value ? ' VALUE' : ''}`);
  }
}

if (process.env.RECORD_API) writeFileSync(RECORD, `${lines.sort().join('\n')}\n`);
const recorded = readFileSync(RECORD, 'utf8').trimEnd().split('\n');
tap.strictSame(
  recorded.filter((line) => !lines.includes(line)),
  [],
  'nothing recorded has gone or changed',
);
tap.strictSame(
  lines.filter((line) => !recorded.includes(line)),
  [],
  'nothing is public by accident',
);
