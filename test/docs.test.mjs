// Runs the snippets of each page, in order, in a folder that has examples/ and the package.
//
//   ```js      a module; a first line such as `// name.mjs` saves it under that name
//   ```sh      a script, with `spillway` on its PATH
//   ```text    right after either, its exact output
//
// The recipes run in examples/data, as their page says.
// Snippets fenced `sh cluster` belong to `npm run test:cluster`, and `sh clone` to `npm run test:package`.
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import tap from 'tap';
import { BIN, folderWith, ROOT, run } from './support/command.mjs';

tap.jobs = 2;

const SNIPPET = /^```(js|sh)\n([^]*?)^```\n(?:\n```text\n([^]*?)^```)?/gm;

function scratchFolder(t) {
  const cwd = folderWith(t);
  cpSync(join(ROOT, 'examples'), join(cwd, 'examples'), { recursive: true });
  mkdirSync(join(cwd, 'node_modules/.bin'), { recursive: true });
  symlinkSync(ROOT, join(cwd, 'node_modules/spillway'));
  symlinkSync(join(ROOT, 'node_modules/zod'), join(cwd, 'node_modules/zod'));
  writeFileSync(join(cwd, 'node_modules/.bin/spillway'), `#!/bin/sh\nexec node '${BIN}' "$@"\n`, {
    mode: 0o755,
  });
  return {
    cwd,
    env: { PATH: [join(cwd, 'node_modules/.bin'), dirname(process.execPath), process.env.PATH].join(':') },
  };
}

function leadsSomewhere(page, link) {
  const [file, anchor] = link.split('#');
  const path = file ? join(dirname(page), file) : page;
  if (!existsSync(path) || !anchor) return existsSync(path);
  const headings = readFileSync(path, 'utf8').match(/(?<=^#+ ).*/gm);
  return headings.some((heading) => heading.toLowerCase().replaceAll(' ', '-') === anchor);
}

for (const page of ['README.md', ...readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`)]) {
  if (!page.endsWith('.md')) continue;
  tap.test(page, async (t) => {
    const text = readFileSync(join(ROOT, page), 'utf8');
    const links = [...text.matchAll(/\]\((?!https?:)([^)]+)/g)].map(([, link]) => link);
    t.strictSame(
      links.filter((link) => !leadsSomewhere(join(ROOT, page), link)),
      [],
      'links lead somewhere',
    );

    const options = scratchFolder(t);
    if (page === 'docs/recipes.md') options.cwd = join(options.cwd, 'examples/data');
    for (const [, language, code, expected] of text.matchAll(SNIPPET)) {
      const file = language === 'js' && (/^\/\/ ([\w.-]+\.mjs)\n/.exec(code)?.[1] ?? 'snippet.mjs');
      if (file) writeFileSync(join(options.cwd, file), code);
      const result = await run(file ? ['node', file] : ['bash', '-eo', 'pipefail', '-c', code], options);
      t.has(result, { code: 0, ...(expected !== undefined && { stdout: expected }) }, code.split('\n')[0], {
        stderr: result.stderr,
      });
    }
  });
}
