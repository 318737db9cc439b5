import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import globals from 'globals';
import ts from 'typescript-eslint';

// From the top down: a layer imports only from those after it.
const LAYERS = 'cli job rows streams operators formats io engine keys kernel base'.split(' ');

const layerRules = LAYERS.map((layer, depth) => ({
  files: [`lib/${layer}/**/*.ts`],
  rules: {
    'no-restricted-imports': [
      'error',
      {
        patterns: LAYERS.slice(0, depth).map((above) => `../**/${above}/*`),
        paths: depth > LAYERS.indexOf('io') ? ['node:stream', 'node:stream/promises'] : [],
      },
    ],
  },
}));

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
  layerRules,
);
