// The package as its users get it, outside the checkout.
import { execFileSync } from 'node:child_process';
import { chmodSync, cpSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { publint } from 'publint';
import tap from 'tap';
import { folderWith, ROOT, run } from '../support/command.mjs';

tap.setTimeout(900_000);

// npm may need it to reach its registry.
const { NODE_EXTRA_CA_CERTS } = process.env;

const home = folderWith(tap);
const source = join(home, 'source');
const TEXT = 'b a\nb\n';
const COUNTS = 'a\t1\nb\t2\n';

async function output(script, cwd, stdin) {
  const { code, stdout, stderr } = await run(['bash', '-ec', script], {
    cwd,
    stdin,
    env: { NODE_EXTRA_CA_CERTS },
  });
  if (code !== 0) throw new Error(`${script}\n${stdout}${stderr}`);
  return stdout;
}

// A repository of the files as they are now, committed or not.
for (const file of execFileSync('git', ['ls-files', '-coz', '--exclude-standard'], {
  cwd: ROOT,
  encoding: 'utf8',
}).split('\0')) {
  if (file && existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(source, file));
}
await output(
  'git init -q && git add . && git -c user.name=test -c user.email=test@example.invalid commit -qm test',
  source,
);

tap.test("the README's first command works in a fresh clone", async (t) => {
  const [, command, expected] = /```sh clone\n(.*)\n```\n\n```text\n([^]*?)```/.exec(
    readFileSync(join(ROOT, 'README.md'), 'utf8'),
  );
  t.ok((await output(command, source)).endsWith(expected));
});

let tarball;

tap.test('publint is clean', async (t) => {
  tarball = join(source, (await output('npm pack --silent', source)).trim().split('\n').at(-1));
  const { messages } = await publint({
    pack: { tarball: new Uint8Array(readFileSync(tarball)).buffer },
    strict: true,
  });
  t.strictSame(messages, []);
});

for (const name of ['tarball', 'git']) {
  tap.test(`installed from ${name}`, async (t) => {
    const app = join(home, name);
    mkdirSync(app);
    cpSync(join(ROOT, 'examples'), app, { recursive: true });
    writeFileSync(join(app, 'package.json'), '{}');
    await output(
      `npm install --no-audit --no-fund '${name === 'git' ? `git+file://${source}` : tarball}'`,
      app,
    );
    t.equal(await output('npx spillway sort -r', app, TEXT), 'b a\nb\n');
    t.equal(await output('npx spillway run word-count-job.mjs', app, TEXT), COUNTS);
    t.equal(await output('node word-count.mjs', app, TEXT), COUNTS);
    t.equal(
      await output(
        `node -e "require('spillway/hadoop'); require('spillway').runJob('word-count-job.mjs')"`,
        app,
        TEXT,
      ),
      COUNTS,
    );
  });
}

/** Writes and reads every format in every compression. */
const ROUND_TRIPS = `import { from, read } from 'spillway';
  (async () => {
    for (const format of ['csv', 'tsv', 'ndjson', 'json', 'parquet', 'xlsx']) {
      for (const compression of ['parquet', 'xlsx'].includes(format) ? [''] : ['', '.gz', '.zst', '.br', '.deflate']) {
        await from([{ k: 'b', n: 1 }, { k: 'a', n: 2 }]).write('rows.' + format + compression);
        const rows = await read('rows.' + format + compression).sort({ by: 'k' }).toArray();
        process.stdout.write(rows.map(({ k, n }) => k + n).join(''));
      }
    }
  })();`;
const ROUND_TRIPPED = 'a2b1'.repeat(22);

tap.test('installed by pnpm', async (t) => {
  const app = folderWith(t, { 'package.json': '{}', 'round-trips.mjs': ROUND_TRIPS });
  await output(`npx --yes pnpm@10 add --store-dir '${home}/store' '${tarball}'`, app);
  t.equal(await output('node round-trips.mjs', app), ROUND_TRIPPED);
  const command = 'node_modules/.bin/spillway';
  t.equal(await output(`${command} sort -o a.zst && ${command} cat a.zst`, app, TEXT), 'b\nb a\n');
});

tap.test('installed globally, a job finds the package from any folder', async (t) => {
  await output(`npm install --global --prefix global --no-audit --no-fund '${tarball}'`, home);
  cpSync(join(ROOT, 'examples/word-count-job.mjs'), join(home, 'job.mjs'));
  t.equal(await output('global/bin/spillway run job.mjs', home, TEXT), COUNTS);
});

const app = join(home, 'tarball');

tap.test('an install has one hyparquet, and asks for esbuild only when Spark needs it', async (t) => {
  const packages = readdirSync(app, { recursive: true }).filter((path) =>
    /node_modules.(hyparquet|esbuild)$/.test(path),
  );
  t.strictSame(packages, ['node_modules/hyparquet']);
  const spark = 'npx spillway run word-count-job.mjs package.json -o out --engine spark --master local';
  const sparkHome = folderWith(t, { 'bin/spark-submit': '', 'jars/scala-library-2.13.0.jar': '' });
  chmodSync(join(sparkHome, 'bin/spark-submit'), 0o755);
  t.match(
    await output(`SPARK_HOME=${sparkHome} ${spark} 2>&1 || true`, app),
    /^spillway: .*npm install esbuild/,
  );
});

tap.test('a strict TypeScript consumer compiles and runs', async (t) => {
  cpSync(join(import.meta.dirname, 'consumer.mts'), join(app, 'consumer.mts'));
  const flags = `--strict --module nodenext --target es2022 --types node --typeRoots '${ROOT}/node_modules/@types'`;
  await output(`'${ROOT}/node_modules/.bin/tsc' ${flags} consumer.mts`, app);
  t.equal(await output('node consumer.mjs', app), '{"user":"a","latest":"/new"}\n');
});

function bundled(contents, format) {
  const outfile = join(home, `bundle.${format === 'esm' ? 'mjs' : 'cjs'}`);
  const stdin = { contents, resolveDir: app };
  buildSync({ stdin, bundle: true, platform: 'node', format, outfile, logLevel: 'error' });
  return outfile;
}

for (const format of ['esm', 'cjs']) {
  tap.test(`a script bundled by esbuild as ${format}`, async (t) => {
    const sort = `import { sortTextStream } from 'spillway';
      process.stdin.pipe(sortTextStream({ keys: ['1n'], memory: '8M', parallel: 2 })).pipe(process.stdout);`;
    t.equal(
      await output(
        `seq 2000000 -1 1 | node ${bundled(sort, format)} | cmp - <(seq 2000000) && echo same`,
        home,
      ),
      'same\n',
      'sorts on threads',
    );
    t.equal(await output(`node ${bundled(ROUND_TRIPS, format)}`, home), ROUND_TRIPPED);
  });
}
