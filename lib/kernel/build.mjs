// Compiles the kernel, and embeds it and its worker in modules, so that users need no compiler and
// bundlers find no loose files.

import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import asc from 'assemblyscript/asc';
import { build } from 'esbuild';

const here = import.meta.dirname;
const generated = join(here, 'generated');

const embed = (file, name, text) =>
  writeFile(join(generated, file), `export const ${name}: string = ${JSON.stringify(text)};\n`);

// TypeScript's parser, which ESLint and Prettier use, allows no decorator on a function. So the
// source asks for inlining at the end of a doc comment, and the compiler sees the decorator.
const withDecorators = (source) => source.replaceAll(/@inline(\s*\*\/)/g, '$1 @inline');

// TypeScript imports the protocol's files by their compiled names, to which the compiler adds its own extension.
const sourceName = (name) => name.replace(/\.js\.ts$/, '.ts');

async function compileKernel() {
  let binary;
  const flags = `-O3 --noAssert --runtime stub --enable simd,threads --importMemory --sharedMemory
    --noExportMemory --initialMemory 1 --maximumMemory 65536 --use abort= --debug --outFile kernel.wasm`;
  const { error } = await asc.main(['assembly/index.ts', '--baseDir', here, ...flags.split(/\s+/)], {
    stderr: process.stderr,
    readFile: (name, base) =>
      readFile(resolve(base, sourceName(name)), 'utf8').then(withDecorators, () => null),
    writeFile: (_name, contents) => void (binary = contents),
  });
  if (error) throw error;
  return Buffer.from(binary).toString('base64');
}

async function bundleWorker() {
  const options = { bundle: true, platform: 'node', format: 'cjs', write: false, absWorkingDir: here };
  const { outputFiles } = await build({ entryPoints: ['worker.ts'], ...options });
  return outputFiles[0].text;
}

await rm(join(here, '../../dist'), { recursive: true, force: true });
await mkdir(generated, { recursive: true });
await embed('binary.ts', 'KERNEL_BASE64', await compileKernel());
await embed('worker-source.ts', 'WORKER_SOURCE', await bundleWorker());
