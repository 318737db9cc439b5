// What happens before Spark starts. test/cluster has the rest.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import tap from 'tap';
import { runJob } from 'spillway';
import { folderWith, spillway } from '../support/command.mjs';
import { example } from './support.mjs';

const cwd = folderWith(tap, { 'spark/bin/spark-submit': '', 'in/a': 'a\n' });
const onSpark = (args, env) =>
  spillway(['run', '--engine', 'spark', ...args], { cwd, env: { SPARK_HOME: join(cwd, 'spark'), ...env } });
const WORD_COUNT = [example('word-count'), 'in', '-o', 'out'];

tap.test('--dry-run shows the submission, with no path or parameter in its arguments', async (t) => {
  const { code, stdout } = await onSpark([
    ...WORD_COUNT,
    'hdfs://name/x',
    '--master',
    'yarn',
    '--conf',
    'a.b=c d',
    '--param',
    'p=$(x)',
    '--dry-run',
  ]);
  const [command, ...description] = stdout.split('\n');
  t.equal(code, 0);
  t.match(command, /spark-submit --master yarn .*--conf 'a\.b=c d' file:\S+\.jar$/);
  t.notMatch(command, /hdfs|\$\(x\)/);
  t.has(JSON.parse(description.join('')), {
    ships: [example('word-count')],
    inputs: ['in/a', 'hdfs://name/x'],
    params: { p: '$(x)' },
  });
  t.notOk(readdirSync(cwd).includes('out'));
});

tap.test('what Spark cannot run is refused, with the reason and the way out', async (t) => {
  t.match(await onSpark([example('join'), 'clicks=in', '-o', 'out']), {
    code: 2,
    stderr: /"users" is missing/,
  });
  t.match(await onSpark(WORD_COUNT, { SPARK_HOME: '', PATH: '' }), {
    code: 2,
    stderr: /Spark was not found.*pip install pyspark.*SPARK_HOME/,
  });
  const refusals = [
    [example('word-count'), { output: 'out' }, /name files or folders/],
    [example('word-count'), { input: 'in' }, /give a folder with the output option/],
    [{ map() {} }, { input: 'in', output: 'out' }, /only a job module/],
  ];
  for (const [job, options, message] of refusals)
    await t.rejects(runJob(job, { ...options, engine: 'spark' }), { code: 'ERR_SPILLWAY_OPTION', message });
});
