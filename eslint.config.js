import { builtinModules } from 'node:module';
import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import reactHooks from 'eslint-plugin-react-hooks';
import tseslint from 'typescript-eslint';

const folder = (names) => `^(\\.\\./)+(${names})(/|$)`;
const electron = { regex: '^electron(/|$)', message: 'This layer runs without Electron.' };
const node = { regex: `^(node:.*|${builtinModules.join('|')})$`, message: 'This layer runs without Node.' };
const brokenOnWindows = {
  name: 'node:fs',
  importNames: ['rmSync', 'cpSync'],
  message: 'On Windows, Node 23 to 24.13 mishandles a path that is not ASCII. See `removeSync`.',
};
const only = (names) => ({ regex: folder(names), message: 'This import goes against the layers.' });
const typesOf = (names) => ({ ...only(names), allowTypeImports: true, message: 'Only types may cross here.' });

/** The engine's folders, lowest first. Each imports only from those before it, types included. `engine` is an interface. */
const engine =
  `text system envelope compact transport settings store engine peers selection workcopy outbox inbox history
  shares integrations review tasks daemon api`.split(/\s+/);
const surfaces = only('cli|main|preload|renderer|locales|shared');
const above = (index) => only(['create-engine', ...engine.slice(index + 1)].join('|'));

/** What each layer may not import. `core/text` is pure, so every layer may use it. */
const layers = {
  'src/core': [electron, surfaces],
  ...Object.fromEntries(engine.map((name, index) => [`src/core/${name}`, [electron, surfaces, above(index)]])),
  'src/core/text': [electron, node, surfaces, above(0)],
  'src/locales': [electron, node, only('cli|preload|renderer'), typesOf('core/(?!text/)[^/]+|main')],
  'src/shared': [electron, node, only('cli|preload|renderer|locales'), typesOf('core|main')],
  'src/cli': [electron, only('main|preload|renderer')],
  'src/main': [only('cli|renderer')],
  'src/preload': [node, only('cli|renderer'), typesOf('core|main')],
  'src/renderer': [electron, node, only('cli'), typesOf('core/(?!text/)[^/]+|main|preload')],
};

export default defineConfig(
  { ignores: ['dist', 'release', 'test-results'] },
  js.configs.recommended,
  {
    files: ['**/*.{ts,tsx}'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      eqeqeq: 'error',
      'no-restricted-properties': [
        'error',
        { object: 'z', property: 'core', message: 'It bundles every locale of zod.' },
      ],
      'max-lines': ['error', { max: 300, skipBlankLines: true, skipComments: true }],
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
    },
  },
  { files: ['src/renderer/**/*.{ts,tsx}'], extends: [reactHooks.configs.flat.recommended] },
  Object.entries(layers).map(([layer, patterns]) => ({
    files: [`${layer}/**/*.{ts,tsx}`],
    ignores: ['**/*.test.{ts,tsx}', '**/testing/**'],
    rules: { '@typescript-eslint/no-restricted-imports': ['error', { patterns, paths: [brokenOnWindows] }] },
  })),
);
