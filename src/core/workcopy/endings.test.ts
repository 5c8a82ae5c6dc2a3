import { expect, test } from 'vitest';
import { projectWith } from '../selection/testing/project';
import { gitIn } from '../selection/testing/surveys';

const FILES = { a: '1\n2\n', b: '3\n4\n', c: '5\n' };

/** codex's repository with LF, and hermes's clone of it, in which Git has written CRLF. */
async function clones() {
  const { codex, hermes, mine: lf, theirs: crlf, git } = await projectWith(FILES);
  git('init');
  git('add', '.');
  git('commit', '-m', 'first');
  git('clone', '-c', 'core.autocrlf=true', lf.dir, crlf.dir);
  const texts = (copy: typeof lf) =>
    Object.fromEntries(Object.entries(copy.files()).filter(([file]) => !file.startsWith('.git/')));
  return { hermes, lf, crlf, texts, gitThere: gitIn(crlf.dir, codex.root) };
}

test.each([true, false])('the endings that Git gives a clone stay in it (as changes: %s)', async (changes) => {
  const { hermes, lf, crlf, texts, gitThere } = await clones();
  await crlf.apply(await lf.send());
  gitThere('mv', 'c', 'moved');
  crlf.edit({ a: '1\r\nTWO\r\n', tracked: '6\r\n', untracked: '7\r\n' });
  gitThere('add', 'tracked');
  const listed = await hermes.call('changes', { dir: crlf.dir, patches: ['a'] });
  expect(listed).toMatchObject({ changed: ['a'], patches: [{ hunks: '@@ -1,2 +1,2 @@\n 1\n-2\n+TWO\n' }] });
  expect(await lf.apply(await crlf.send({ changes }))).toMatchObject({ changed: ['a'] });
  expect(texts(lf)).toEqual({ a: '1\nTWO\n', b: FILES.b, moved: FILES.c, tracked: '6\n', untracked: '7\r\n' });

  lf.edit({ b: '3\nFOUR\n' });
  await crlf.apply(await lf.sendChanges());
  expect(texts(crlf).b).toBe('3\r\nFOUR\r\n');
  await expect(crlf.sendChanges()).rejects.toMatchObject({ code: 'no-changes' });
});

test('each clone keeps its endings also where the history began with CRLF', async () => {
  const { lf, crlf, texts } = await clones();
  await lf.apply(await crlf.send());
  crlf.edit({ a: '1\r\nTWO\r\n' });
  await lf.apply(await crlf.sendChanges());
  lf.edit({ b: '3\nFOUR\n' });
  expect(await crlf.apply(await lf.sendChanges())).toMatchObject({ changed: ['b'] });
  expect(texts(lf)).toEqual({ a: '1\nTWO\n', b: '3\nFOUR\n', c: '5\n' });
  expect(texts(crlf)).toEqual({ a: '1\r\nTWO\r\n', b: '3\r\nFOUR\r\n', c: '5\r\n' });
});

test('a peer without Git gets back the CRLF that it was sent', async () => {
  const { lf, crlf } = await clones();
  lf.edit({ '.git': null, a: null, b: null, c: null });
  await lf.apply(await crlf.send());
  crlf.edit({ a: '1\r\nTWO\r\n' });
  expect(await lf.apply(await crlf.sendChanges())).toMatchObject({ changed: ['a'] });
  expect(lf.files().a).toBe('1\r\nTWO\r\n');
});

test('a change of endings that Git did not make is an edit', async () => {
  const { lf, crlf, gitThere } = await clones();
  gitThere('config', 'core.autocrlf', 'false');
  await crlf.apply(await lf.send());
  expect(await lf.apply(await crlf.sendChanges())).toMatchObject({ changed: ['a', 'b', 'c'] });
});
