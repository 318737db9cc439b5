// Builds dist/, unless it was built from these very files by this Node.

import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, relative } from 'node:path';

const root = join(import.meta.dirname, '..');
const STAMP = join(root, 'lib/kernel/generated/stamp');
const TSC = createRequire(import.meta.url).resolve('typescript/bin/tsc');

function filesIn(folder) {
  if (!existsSync(join(root, folder))) return [];
  return readdirSync(join(root, folder), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .sort();
}

/** Of the output too, so that a change to that is undone. */
function fingerprint() {
  const hash = createHash('sha256').update(process.version);
  const settings = ['package.json', 'package-lock.json', 'tsconfig.json'].map((name) => join(root, name));
  for (const path of [...settings, ...filesIn('lib'), ...filesIn('dist')])
    if (path !== STAMP && existsSync(path)) hash.update(relative(root, path)).update(readFileSync(path));
  return hash.digest('hex');
}

if (!existsSync(STAMP) || readFileSync(STAMP, 'utf8') !== fingerprint()) {
  try {
    for (const script of ['lib/kernel/build.mjs', TSC, 'lib/embed.mjs', 'lib/bundle.mjs'])
      execFileSync(process.execPath, [script], { cwd: root, stdio: 'inherit' });
  } catch {
    // The step has said why.
    process.exit(1);
  }
  writeFileSync(STAMP, fingerprint());
}
