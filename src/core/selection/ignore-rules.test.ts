import { existsSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { type Files, folderWith } from '../envelope/testing/scratch';
import type { Scope, Selection } from './survey';
import { gitIn, surveyOf } from './testing/surveys';

/** A repository called `app`, in a home of its own. */
function repository(files: Files) {
  const home = folderWith(files);
  const app = join(home, 'app');
  const git = gitIn(app, home);
  git('init');
  const surveyed = (folder = '.', options: Partial<Selection> = {}, scope?: Scope) =>
    surveyOf([join(app, folder)], { relativeTo: app, ...options }, scope, home);
  const sent = async (...how: Parameters<typeof surveyed>) =>
    (await surveyed(...how)).files.map(({ path }) => path).sort();
  return { home, app, git, sent, surveyed };
}

test('whatever the rules and wherever they are, the files sent are those that Git would add or has', async () => {
  const paths = ['a.log', 'b', 'out/a.log', 'out/b', 'src/a.log', 'src/b', 'src/out/b', 'src/out/C', 'src/out/a.log'];
  const pattern = fc.constantFrom('*.log', 'b', '/b', 'out', 'out/', '/out', 'out/*', 'src/*/b', '**/out/b', 'c', '*');
  const rule = fc.tuple(fc.constantFrom('', '', '!'), pattern).map((parts) => parts.join(''));
  const rules = fc.array(rule, { maxLength: 3 }).map((lines) => lines.join('\n'));
  const places = ['.config/git/ignore', 'app/.git/info/exclude', 'app/.gitignore', 'app/src/.gitignore'];
  const ruleFiles = fc.record(Object.fromEntries(places.map((place) => [place, rules])));
  await fc.assert(
    fc.asyncProperty(ruleFiles, fc.subarray(paths, { maxLength: 2 }), async (files, tracked) => {
      const { git, sent } = repository({ ...files, ...Object.fromEntries(paths.map((path) => [`app/${path}`, 'x'])) });
      git('add', '--force', '--', ...tracked);
      const listed = git('ls-files', '--cached', '--others', '--exclude-standard').split('\n');
      expect(await sent('.', { gitignore: true })).toEqual(listed.filter(Boolean).sort());
    }),
    { seed: 1, numRuns: 40 },
  );
});

test.each(['[ab].log', 'a[.]log', 'a\\.l?g', '?.*', 'a.log  ', '**/a.l*', '*.[lL]og'])(
  'the rule %j matches as in Git',
  async (rule) => {
    const { sent } = repository({
      'app/.gitignore': `# Logs\r\nother\r\n${rule}\r\n`,
      'app/src/a.log': 'x',
      'app/src/b': 'x',
    });
    expect(await sent()).toEqual(['.gitignore', 'src/b']);
  },
);

test('the global file is the one that Git’s settings name', async () => {
  const settings = { '.gitconfig': '[core]\nexcludesFile = ~/ignored\n', ignored: '*.tmp\n' };
  const { sent } = repository({ ...settings, 'app/src/a': 'x', 'app/src/a.tmp': 'x' });
  expect(await sent('src', { gitignore: true })).toEqual(['src/a']);
});

test('an inner repository has its own rules', async () => {
  const { git, sent } = repository({ 'app/.gitignore': '*.log\n', 'app/lib/a.log': 'x' });
  git('init', 'lib');
  expect(await sent()).toEqual(['.gitignore', 'lib/a.log']);
});

test('what the caller tracks goes from an ignored folder, and nothing else in it does', async () => {
  const { sent } = repository({ 'app/.gitignore': 'out\n', 'app/out/known': 'x', 'app/out/new': 'x' });
  expect(await sent('.', {}, { tracked: new Set(['out/known']) })).toEqual(['.gitignore', 'out/known']);
});

test('a command in the repository’s settings is not run', async () => {
  const { home, git, sent } = repository({ 'app/a': 'x' });
  git('add', 'a');
  git('config', 'core.fsmonitor', 'touch ../ran; false');
  expect([await sent(), existsSync(join(home, 'ran'))]).toEqual([['a'], false]);
});
