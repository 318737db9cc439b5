import { existsSync, readFileSync } from 'node:fs';
import { dirname, relative, resolve } from 'node:path';
import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript';
import ts from 'typescript-eslint';

// From the top down: a layer imports only from those after it. Operators know no format, either.
const LAYERS =
  'cli job rows exec plan expressions program streams operators formats cells io engine types keys kernel base'.split(
    ' ',
  );

const layerRules = LAYERS.map((layer, depth) => ({
  files: [`lib/${layer}/**/*.ts`],
  // The kernel's source has folders of its own, and cannot import TypeScript.
  ignores: ['lib/kernel/assembly/**'],
  rules: {
    'no-restricted-imports': [
      'error',
      {
        patterns: [...LAYERS.slice(0, depth), ...(layer === 'operators' ? ['formats', 'io'] : [])].map(
          (other) => `../**/${other}/*`,
        ),
        paths: depth > LAYERS.indexOf('io') ? ['node:stream', 'node:stream/promises'] : [],
      },
    ],
  },
}));

/** The project's own files that a file imports: for their types too, and also lazily. */
function importsOf(file) {
  const { importedFiles } = typescript.preProcessFile(readFileSync(file, 'utf8'));
  return importedFiles
    .filter(({ fileName }) => fileName.startsWith('.') && !fileName.includes('/generated/'))
    .map(({ fileName }) => resolve(dirname(file), fileName).replace(/(?:\.js)?$/, '.ts'));
}

const imports = new Map();

/** The files by which imports lead from the last of `path` back to its first, if they do. */
function findRing(path, seen = new Set()) {
  const file = path.at(-1);
  if (!imports.has(file)) imports.set(file, existsSync(file) ? importsOf(file) : []);
  for (const next of imports.get(file)) {
    const ring =
      next === path[0] ? [...path, next] : !seen.has(next) && findRing([...path, next], seen.add(next));
    if (ring) return ring;
  }
  return undefined;
}

const noImportRing = {
  create: (context) => ({
    Program(node) {
      imports.delete(context.filename);
      const ring = findRing([context.filename])?.map((file) => relative(context.cwd, file));
      if (ring) context.report({ node, message: `imports form a ring: ${ring.join(' > ')}` });
    },
  }),
};

export default defineConfig(
  globalIgnores(['dist', '.tap', 'lib/kernel/generated']),
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['**/*.ts'],
    extends: [ts.configs.recommended],
    rules: { '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }] },
  },
  {
    files: ['lib/**/*.ts'],
    ignores: ['lib/kernel/assembly/**'],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/no-floating-promises': 'error',
      '@typescript-eslint/no-misused-promises': 'error',
    },
  },
  // AssemblyScript's 64-bit literals are exact, and its variables must have an initial value.
  {
    files: ['lib/kernel/assembly/**'],
    rules: { 'no-loss-of-precision': 'off', 'no-useless-assignment': 'off' },
  },
  {
    files: ['lib/**/*.ts'],
    ignores: ['lib/base/workers.ts'],
    rules: {
      'no-restricted-syntax': [
        'error',
        {
          selector: 'NewExpression[callee.name="Worker"], CallExpression[callee.property.name="terminate"]',
          message: 'Use base/workers.ts, since a worker that is ended within zlib aborts the process.',
        },
      ],
    },
  },
  layerRules,
  {
    files: ['lib/**/*.ts'],
    plugins: { spillway: { rules: { 'no-import-ring': noImportRing } } },
    rules: { 'spillway/no-import-ring': 'error' },
  },
);
