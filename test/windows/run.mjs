// npm run test:windows: runs cases.mjs on Windows' own Node. Elsewhere, that means under Wine.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ENV, ROOT } from '../support/command.mjs';

const CASES = join(import.meta.dirname, 'cases.mjs');
const NODE_FOLDER = join(ROOT, 'node_modules/.cache/windows-node');

if (process.platform === 'win32')
  process.exit(spawnSync(process.execPath, [CASES], { stdio: 'inherit' }).status);

const folder = fs.mkdtempSync(join(tmpdir(), 'spillway-wine-'));
const env = {
  ...ENV,
  LC_ALL: 'C.UTF-8',
  WINEPREFIX: join(folder, 'prefix'),
  WINEDEBUG: '-all',
  WINEDLLOVERRIDES: 'mscoree,mshtml=',
};

function call(program, args, options) {
  const result = spawnSync(program, args, { cwd: folder, env, stdio: 'ignore', ...options });
  if (result.error) throw new Error(`cannot run ${program}; install it`, { cause: result.error });
  return result;
}

const onDriveZ = (path) => `Z:${path.replaceAll('/', '\\')}`;
const NODE = onDriveZ(join(NODE_FOLDER, 'node.exe'));

/** `script` gives Wine a terminal, which Wine shows to the program as a Windows console. */
function isShownOnConsole(text) {
  fs.writeFileSync(join(folder, 'text'), `${text}\n`);
  const command = { env: { ...env, NODE, BIN: onDriveZ(join(ROOT, 'dist/cli/bin.js')) }, stdio: 'pipe' };
  return call('script', ['-qec', 'wine "$NODE" "$BIN" sort text', '/dev/null'], command).stdout.includes(
    text,
  );
}

try {
  if (!fs.existsSync(join(NODE_FOLDER, 'node.exe'))) {
    const args = ['-y', '-q', '-p', NODE_FOLDER, '--platform', 'win-64', '--no-deps', '-c', 'conda-forge'];
    call('micromamba', ['create', ...args, 'nodejs=22'], { env: process.env, stdio: 'inherit' });
  }
  call('wine', ['winecfg', '-v', 'win10']);
  // Under Wine, Node cannot use Unix pipes as its standard streams.
  fs.writeFileSync(join(folder, 'cases.cmd'), `"${NODE}" "${onDriveZ(CASES)}" <NUL >log 2>&1\r\n`);
  const { status } = call('wine', ['cmd', '/c', 'cases.cmd']);
  const log = fs.readFileSync(join(folder, 'log'), 'utf8');
  const isShown = isShownOnConsole('Zürich');
  console.log(`${log}${isShown ? 'ok' : 'not ok'} - a console shows text that is not ASCII`);
  process.exitCode = status === 0 && /^# fail 0/m.test(log) && isShown ? 0 : 1;
} finally {
  spawnSync('wineserver', ['-k'], { env });
  fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
}
