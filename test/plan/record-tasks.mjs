// Usage: node record-tasks.mjs PROGRAM ARGUMENT...
// Runs the command or a script, and prints each kind of task that the kernel got on stderr, in order of first use.
import { basename } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Instance } from '../../dist/kernel/instance.js';
import { Layout, Payload, Syntax } from '../../dist/kernel/protocol.js';

const tasks = new Set();
const note = (...words) => tasks.add(words.filter(Boolean).join(', '));
const counted = (noun, { length } = []) => length > 0 && `${noun}: ${length}`;

function noteScan({ plan, arrangement, output, tables }) {
  const { syntax, keys, values = [], payload, formatting } = plan;
  if (plan.guessStates) return note(`guess ${Syntax[syntax]}`);
  note(
    `scan ${Syntax[syntax]}`,
    counted('keys', keys),
    counted('fields', values),
    counted(
      'conditions',
      values.filter(({ condition }) => condition),
    ),
    `payload: ${Payload[payload]}`,
    tables && `folds: ${Object.keys(plan.reduction)}`,
    formatting && `formats ${Syntax[formatting.dialect.syntax]}`,
    output ? `gives ${Layout[output.layout]}` : arrangement && 'sorts',
  );
}

const { run } = Instance.prototype;
Instance.prototype.run = function (task) {
  if (task.op === 'scan') noteScan(task);
  // A header is formatted apart in any case.
  else if (task.op === 'format')
    note(task.frames.end - task.frames.start > 1000 && 'format after the operator');
  else
    note(
      task.op,
      task.equalPairs && 'drops equal pairs',
      task.formatting && 'formats',
      task.output && `gives ${Layout[task.output.layout]}`,
    );
  return run.call(this, task);
};
process.on('exit', () => console.error([...tasks].filter(Boolean).join('\n')));

process.argv.splice(1, 1);
// The bundled command has a kernel of its own.
if (basename(process.argv[1]) === 'bin.js')
  await (await import('../../dist/cli/main.js')).main(process.argv.slice(2));
else await import(pathToFileURL(process.argv[1]));
