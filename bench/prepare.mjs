import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { gnuTime } from './measure/process.mjs';
import { GNU_SORT, SPILLWAY_BIN } from './tools.mjs';

/** For each peer: the folder that installs it, and its package. */
export const PEER_PACKAGES = {
  duckdb: ['.', '@duckdb/node-api'],
  summarize: ['.', '@duckdb/node-api'],
  'external-merge-sort': ['.', 'external-merge-sort'],
  'csv-parse': ['.', 'csv-parse'],
  papaparse: ['.', 'papaparse'],
  udsv: ['.', 'udsv'],
  exceljs: ['.', 'exceljs'],
  sheetjs: ['.', 'xlsx'],
  clickhouse: ['optional', 'chdb'],
  polars: ['optional', 'nodejs-polars'],
};

/** The package.json in a folder relative to this one, if there is one. */
export function manifest(folder) {
  const file = new URL(`${folder}/package.json`, import.meta.url);
  return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined;
}

/** Installs the peers if they are needed, and says what else these tools lack. */
export function prepare(toolIds) {
  if (toolIds.has('spillway') && !existsSync(SPILLWAY_BIN)) {
    throw new Error('Spillway is not built: run `npm run build`');
  }
  if (toolIds.has('gnu') && !GNU_SORT) {
    throw new Error('GNU sort is missing: install coreutils, or leave it out with --only');
  }
  if (!gnuTime)
    console.error('GNU time is missing, so peak RSS is not measured: install `time` or `gnu-time`');

  for (const [id, [folder, name]] of Object.entries(PEER_PACKAGES)) {
    const isInstalled =
      manifest(`${folder}/node_modules/${name}`)?.version === manifest(folder).dependencies[name];
    if (toolIds.has(id) && !isInstalled) installPeers(folder);
  }
}

function installPeers(folder) {
  console.error('installing the peers');
  // The optional peers have no lock, since npm refuses one that lacks their builds for other systems.
  const args = folder === 'optional' ? ['install', '--no-package-lock'] : ['ci'];
  // stdout is kept for the report.
  const { status } = spawnSync('npm', args, {
    cwd: new URL(`${folder}/`, import.meta.url),
    stdio: ['ignore', 2, 2],
  });
  if (status !== 0) throw new Error('npm could not install the peers; `--only spillway,gnu` runs without it');
}
