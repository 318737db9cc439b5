// The package as its users get it, outside the checkout.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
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

tap.test('installed globally, a job finds the package from any folder', async (t) => {
  await output(`npm install --global --prefix global --no-audit --no-fund '${tarball}'`, home);
  cpSync(join(ROOT, 'examples/word-count-job.mjs'), join(home, 'job.mjs'));
  t.equal(await output('global/bin/spillway run job.mjs', home, TEXT), COUNTS);
});

const app = join(home, 'tarball');

tap.test('a strict TypeScript consumer compiles and runs', async (t) => {
  cpSync(join(import.meta.dirname, 'consumer.mts'), join(app, 'consumer.mts'));
  const flags = `--strict --module nodenext --target es2022 --types node --typeRoots '${ROOT}/node_modules/@types'`;
  await output(`'${ROOT}/node_modules/.bin/tsc' ${flags} consumer.mts`, app);
  t.equal(await output('node consumer.mjs', app), '{"user":"a","latest":"/new"}\n');
});

for (const format of ['esm', 'cjs']) {
  tap.test(`a script bundled by esbuild as ${format} sorts, on threads too`, async (t) => {
    const contents = `import { sortTextStream } from 'spillway';
      process.stdin.pipe(sortTextStream({ keys: ['1n'], memory: '8M', parallel: 2 })).pipe(process.stdout);`;
    const outfile = join(home, `bundle.${format === 'esm' ? 'mjs' : 'cjs'}`);
    buildSync({
      stdin: { contents, resolveDir: app },
      bundle: true,
      platform: 'node',
      format,
      outfile,
      logLevel: 'error',
    });
    t.equal(
      await output(`seq 2000000 -1 1 | node ${outfile} | cmp - <(seq 2000000) && echo same`, home),
      'same\n',
    );
  });
}
