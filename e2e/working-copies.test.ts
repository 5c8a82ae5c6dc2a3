import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, chmodSync, cpSync, existsSync, readFileSync, renameSync, rmSync, statSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { ensureReleased } from '../scripts/setup/released';
import { available } from './support/needs';
import { useTailnet } from './support/network';
import { must, pair, type Side, startSide, treeOf } from './support/waybill';

function gitIn(side: Side, folder: string) {
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid'];
  return (...args: string[]) =>
    execFileSync('git', [...identity, ...args], { cwd: path.join(side.root, folder), env: side.env, encoding: 'utf8' });
}

/** Everything that differs from the last commit, new files, renames and modes included. */
function gitDiff(git: ReturnType<typeof gitIn>): string {
  git('add', '--all');
  return git('diff', '--cached');
}

/** A Git project: Waybill's own source, which has a few hundred files. */
function startProject(side: Side, folder: string) {
  cpSync('src', path.join(side.root, folder, 'src'), { recursive: true });
  side.write(`${folder}/.gitignore`, 'dist/\n');
  for (const name of ['README.md', 'NOTES', 'run.sh', 'old.txt']) side.write(`${folder}/${name}`, `${name}\n`);
  const git = gitIn(side, folder);
  git('init', '--quiet');
  git('add', '--all');
  git('commit', '--quiet', '--message', 'Start');
  return git;
}

type Edit = (side: Side, folder: string) => void;
const at = (side: Side, ...parts: string[]) => path.join(side.root, ...parts);
const append =
  (file: string, text: string): Edit =>
  (side, folder) =>
    appendFileSync(at(side, folder, file), text);
const write =
  (file: string, content: string | Buffer): Edit =>
  (side, folder) =>
    void side.write(`${folder}/${file}`, content);
const remove =
  (file: string): Edit =>
  (side, folder) =>
    rmSync(at(side, folder, file), { recursive: true });
const rename =
  (from: string, to: string): Edit =>
  (side, folder) =>
    renameSync(at(side, folder, from), at(side, folder, to));
const makeExecutable =
  (file: string): Edit =>
  (side, folder) =>
    chmodSync(at(side, folder, file), 0o755);

/** In each round both sides edit at once, and then hand each other their changes. */
const ROUNDS: { theirs: Edit[]; ours: Edit[] }[] = [
  { theirs: [append('src/cli/program.ts', '// one\n// two\n')], ours: [append('README.md', 'Mine\n')] },
  {
    theirs: [write('docs/계획.md', '# 계획\r\n'), remove('old.txt')],
    ours: [append('src/cli/program.ts', '// three\n')],
  },
  {
    theirs: [rename('src/locales', 'src/languages'), makeExecutable('run.sh')],
    ours: [write('logo.bin', Buffer.of(0, 255))],
  },
  { theirs: [remove('NOTES'), write('NOTES/first.md', 'First\n')], ours: [rename('README.md', 'readme.md')] },
  { theirs: [remove('docs'), write('docs', 'A file now\n'), write('dist/out.js', '')], ours: [remove('src/renderer')] },
];

describe.skipIf(!available('tailnet'))('a working copy on a real tailnet', () => {
  const network = useTailnet();

  test('a Git project goes out and back for five rounds, and Git sees exactly both sides’ edits', async () => {
    const { codex, hermes } = await network.pairedMachines();
    const ours = startProject(codex, 'client');
    const theirs = gitIn(hermes, 'work');
    const expected = gitIn(codex, 'expected');
    cpSync(at(codex, 'client'), at(codex, 'expected'), { recursive: true });
    async function hand(from: Side, to: Side, folder: string, ...command: string[]) {
      const { transferId, status } = await from.json(...command);
      expect(status).toBe(0);
      await must(to, 'receive');
      await must(to, 'apply', transferId, folder);
      return transferId;
    }

    let last = await hand(codex, hermes, 'work', 'send', 'client', '--include', '.git');
    for (const round of ROUNDS) {
      for (const edit of round.theirs) edit(hermes, 'work');
      for (const edit of round.ours) edit(codex, 'client');
      for (const edit of [...round.theirs, ...round.ours]) edit(codex, 'expected');
      await hand(hermes, codex, 'client', 'reply', last, 'work', '--changes');
      last = await hand(codex, hermes, 'work', 'send', 'client', '--changes');
      const wanted = gitDiff(expected);
      expect(wanted).not.toBe('');
      expect([gitDiff(ours), gitDiff(theirs)]).toEqual([wanted, wanted]);
      for (const git of [ours, theirs, expected]) git('commit', '--quiet', '--message', 'Round');
    }
    expect(existsSync(at(codex, 'client/dist'))).toBe(false);
  }, 180_000);
});

describe('the commands for a working copy', () => {
  async function shared(files: Record<string, string>) {
    const [codex, hermes] = await Promise.all([startSide('codex'), startSide('hermes')]);
    for (const side of [codex, hermes]) onTestFinished(side.close);
    await pair(codex, hermes);
    for (const [file, text] of Object.entries(files)) codex.write(`client/${file}`, text);
    const { transferId: first } = await codex.json('send', 'client');
    await must(hermes, 'receive');
    await must(hermes, 'save', first, '.');
    const answer = async () => {
      const { transferId } = await hermes.json('reply', first, 'client', '--changes');
      await must(codex, 'receive');
      return transferId;
    };
    return { codex, hermes, answer };
  }

  test('diff shows a conflict, apply stops at it with status 1, and --force can be undone', async () => {
    const { codex, hermes, answer } = await shared({ 'a.txt': 'one\ntwo\n', 'b.txt': 'b\n' });
    expect(await codex.run(['send', 'client', '--changes'])).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('Nothing has changed') as string,
    });
    hermes.write('client/a.txt', 'one\n\u001b[2Jtheirs\n');
    rmSync(at(hermes, 'client/b.txt'));
    codex.write('client/a.txt', 'one\nmine\n');
    const id = await answer();
    const before = treeOf(at(codex, 'client'));
    expect(statSync(at(codex, 'waybill/inbox', id, 'envelope.zip')).size).toBeLessThan(2000);

    expect((await codex.run(['diff', id, 'client'])).stdout.split('\n')).toEqual([
      ...[
        '# a.txt: CONFLICT at your line 2',
        '--- a/a.txt',
        '+++ b/a.txt',
        '@@ -1,2 +1,2 @@',
        ' one',
        '-two',
        '+<U+001B>[2Jtheirs',
      ],
      ...['--- a/b.txt', '+++ /dev/null', '@@ -1,1 +0,0 @@', '-b', ''],
    ]);
    const lists = { added: [], changed: [], removed: ['b.txt'], merged: [], conflicts: ['a.txt'], held: [] };
    expect(await codex.json('apply', id, 'client')).toEqual({
      ...lists,
      dir: at(codex, 'client'),
      unresolved: ['a.txt'],
      status: 1,
    });
    expect(await codex.json('apply', id, 'client', '--force')).toMatchObject({ ...lists, status: 0 });
    expect(treeOf(at(codex, 'client'))).toEqual(treeOf(at(hermes, 'client')));
    await must(codex, 'apply', id, 'client', '--undo');
    expect(treeOf(at(codex, 'client'))).toEqual(before);
  });

  test('a reply is declined, had again with markers, mirrored, and its project forgotten, mostly with no folder named', async () => {
    const { codex, hermes, answer } = await shared({ 'a.txt': 'one\n' });
    const text = () => treeOf(at(codex, 'client'))['a.txt']?.toString();
    hermes.write('client/a.txt', 'theirs\n');
    codex.write('client/a.txt', 'mine\n');
    const id = await answer();
    expect(await codex.json<'projects'>('project', 'list')).toMatchObject({
      projects: [{ name: 'client', waiting: [id] }],
    });
    await must(codex, 'decline', id);
    expect(await codex.json('apply', id)).toMatchObject({ alreadyApplied: true, status: 0 });
    await must(codex, 'apply', id, '--again', '--markers');
    expect(text()).toBe('<<<<<<< mine\nmine\n=======\ntheirs\n>>>>>>> theirs\n');
    expect(await codex.json('apply', id, '--mirror')).toMatchObject({ status: 2 });
    await must(codex, 'apply', id, 'client', '--mirror');
    expect(text()).toBe('theirs\n');
    expect((await codex.run(['project', 'forget', 'client'])).stdout).toContain('Your own versions are still kept');
    expect(await codex.json('send', 'client', '--changes')).toMatchObject({ error: { code: 'no-base' } });
  });

  test.skipIf(!available('time'))(
    'an apply that is killed half-way is finished by the next',
    async () => {
      const names = Array.from({ length: 1500 }, (_, index) => `${String(index).padStart(4, '0')}.txt`);
      const { codex, hermes, answer } = await shared(Object.fromEntries(names.map((name) => [name, 'old'])));
      for (const name of names) hermes.write(`client/${name}`, 'newer');
      const id = await answer();
      const before = treeOf(at(codex, 'client'));
      const child = codex.spawn('apply', id, 'client');
      await vi.waitUntil(() => statSync(at(codex, 'client/0000.txt')).size === 5, { interval: 1, timeout: 60_000 });
      if (child.kill('SIGKILL')) await once(child, 'exit');

      await must(codex, 'apply', id, 'client');
      expect(treeOf(at(codex, 'client'))).toEqual(treeOf(at(hermes, 'client')));
      await must(codex, 'apply', id, 'client', '--undo');
      expect(treeOf(at(codex, 'client'))).toEqual(before);
    },
    120_000,
  );
});

test.skipIf(!available('time'))(
  'version 0.2 gets whole folders, and its changes merge by their previous hashes',
  async () => {
    const old = await startSide('hermes', { program: await ensureReleased('0.2') });
    const now = await startSide('codex');
    for (const side of [old, now]) onTestFinished(side.close);
    await pair(old, now);
    now.write('client/a.txt', 'one\n-\ntwo\n');
    now.write('client/b.txt', 'b\n');
    let last = (await now.json('send', 'client')).transferId;
    for (const round of ['first', 'second']) {
      await must(old, 'receive');
      await must(old, 'apply', last, 'work');
      expect(treeOf(at(old, 'work'))).toEqual(treeOf(at(now, 'client')));
      const text = (side: Side, folder: string) => readFileSync(at(side, folder, 'a.txt'), 'utf8');
      old.write('work/a.txt', text(old, 'work').replace(/.*\n$/, `${round} theirs\n`));
      now.write('client/b.txt', `${round}\n`);
      const { transferId } = await old.json('reply', last, 'work', '--changes');
      await must(now, 'receive');
      expect((await now.run(['diff', transferId])).stdout).toContain(`+${round} theirs`);
      await must(now, 'apply', transferId);
      const sent = await now.json<'send'>('reply', transferId, 'client', '--changes');
      expect(sent).toMatchObject({ wentWhole: 'peer-too-old', fileCount: 2 });
      last = sent.transferId;
    }
  },
  600_000,
);
