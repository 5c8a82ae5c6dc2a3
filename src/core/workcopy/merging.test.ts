import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { sharedProject, snapshot, workingCopy } from './testing/project';

const onPosix = test.skipIf(process.platform === 'win32');
const text = (...lines: string[]) => lines.map((line) => `${line}\n`).join('-\n');

test('edits to different lines merge, and the same lines conflict until a side is chosen for each region', async () => {
  const { mine, theirs } = await sharedProject({ clean: text('1', '2'), both: text('1', '2', '3', '4') });
  mine.edit({ clean: text('mine', '2'), both: text('mine', '2', 'mine', 'mine') });
  theirs.edit({ clean: text('1', 'theirs'), both: text('theirs', 'theirs', '3', 'theirs') });
  const id = await theirs.sendChanges();
  const { merged, conflicts, patches } = await mine.diff(id);
  expect([merged, conflicts]).toEqual([['clean'], ['both']]);
  expect(patches[0]?.regions).toMatchObject([
    { line: 1, mine: ['mine'], theirs: ['theirs'] },
    { line: 7, before: ['-', 'mine', '-'] },
  ]);
  expect(patches[1]).toMatchObject({
    hunks: expect.stringContaining('-2\n+theirs') as string,
    addedLines: 1,
    removedLines: 1,
  });

  const outcomes = { theirs: ['theirs', 'theirs'], mine: ['mine', 'mine'] } as const;
  for (const side of ['theirs', 'mine'] as const) {
    await mine.apply(id, { conflicts: side });
    const [first, last] = outcomes[side];
    expect(mine.files()).toEqual({ clean: text('mine', 'theirs'), both: text(first, 'theirs', 'mine', last) });
    await mine.undo(id);
  }
  await mine.apply(id, { choices: { both: ['mine', 'theirs'] }, seen: { both: patches[0]?.fingerprint ?? '' } });
  expect(mine.files().both).toBe(text('mine', 'theirs', 'mine', 'theirs'));
});

test('a choice is refused once the file has changed since its diff', async () => {
  const { mine, theirs } = await sharedProject({ a: '1\n' });
  mine.edit({ a: 'mine\n' });
  theirs.edit({ a: 'theirs\n' });
  const id = await theirs.sendChanges();
  const seen = { a: (await mine.diff(id)).patches[0]?.fingerprint ?? '' };
  mine.edit({ a: 'newer\n' });
  await expect(mine.apply(id, { choices: { a: ['theirs'] }, seen })).rejects.toMatchObject({
    code: 'changed-meanwhile',
  });
  expect(mine.files()).toEqual({ a: 'newer\n' });
});

test('markers settle text alone, and the version without them is kept', async () => {
  const { mine, theirs } = await sharedProject({ a: '1\n', image: '\0' });
  mine.edit({ a: 'mine\n', image: '\0mine' });
  theirs.edit({ a: 'theirs\n', image: '\0theirs' });
  const id = await theirs.sendChanges();
  expect(await mine.apply(id, { conflicts: 'markers' })).toMatchObject({ written: false, unresolved: ['image'] });
  const { keptIn = '' } = await mine.apply(id, { conflicts: 'markers', otherwise: 'mine' });
  expect(mine.files()).toEqual({ a: '<<<<<<< mine\nmine\n=======\ntheirs\n>>>>>>> theirs\n', image: '\0mine' });
  expect(snapshot(keptIn)).toEqual({ a: 'mine\n' });
});

test('our edit follows a file that they moved, and a removal of an edited file is a conflict', async () => {
  const { mine, theirs } = await sharedProject({ 'old/m.py': 'm\n', gone: 'g\n' });
  mine.edit({ 'old/m.py': 'my edit\n', gone: 'edited\n' });
  theirs.edit({ old: null, 'new/m.py': 'm\n', gone: null });
  const result = await mine.apply(await theirs.sendChanges(), { conflicts: 'mine' });
  expect(result).toMatchObject({ moved: [{ from: 'old/m.py', to: 'new/m.py' }], conflicts: ['gone'] });
  expect(snapshot(mine.dir)).toEqual({ new: '/', 'new/m.py': 'my edit\n', gone: 'edited\n' });
});

test('other line endings are no edit, even once the ancestor’s bytes are gone', async () => {
  const { mine, theirs, codex } = await sharedProject({ changed: 'a\nb\n', removed: 'a\n', both: text('1', '2') });
  await codex.receive();
  await codex.call('prune', { olderThanSeconds: 0 });
  mine.edit({ changed: 'a\r\nb\r\n', removed: 'a\r\n', both: text('mine', '2') });
  theirs.edit({ changed: 'a\nB\n', removed: null, both: text('1', 'theirs') });
  const result = await mine.diff(await theirs.sendChanges());
  expect(result).toMatchObject({ changed: ['changed'], removed: ['removed'], conflicts: ['both'] });
});

onPosix('the executable bit merges by itself', async () => {
  const { mine, theirs } = await sharedProject({ a: '1', b: '1' });
  chmodSync(mine.at('a'), 0o755);
  mine.edit({ b: '2' });
  theirs.edit({ a: '2' });
  chmodSync(theirs.at('b'), 0o755);
  expect(await mine.apply(await theirs.sendChanges())).toMatchObject({ conflicts: [] });
  expect(snapshot(mine.dir, { modes: true })).toEqual({ a: '755 2', b: '755 2' });
});

test('sends that keep crossing keep merging, in the same file too', async () => {
  const { mine, theirs } = await sharedProject({ a: text('0', '0') });
  for (let round = 1; round <= 4; round++) {
    mine.edit({ a: text(`m${round}`, round > 1 ? `t${round - 1}` : '0') });
    theirs.edit({ a: text(round > 1 ? `m${round - 1}` : '0', `t${round}`) });
    const ours = await mine.sendChanges();
    const other = await theirs.sendChanges();
    await mine.apply(other);
    await theirs.apply(ours);
    expect([mine.files().a, theirs.files().a]).toEqual(Array(2).fill(text(`m${round}`, `t${round}`)));
  }
});

test('a declined round is not brought by later ones, is named and taken out by the next send, and can be had again', async () => {
  const { mine, theirs, codex, hermes } = await sharedProject({ x: '1', z: '1' });
  theirs.edit({ x: 'bad' });
  const declined = await theirs.sendChanges();
  await mine.decline(declined);
  expect(await codex.call('destination', { id: declined })).toMatchObject({
    dir: mine.dir,
    declined: true,
    canUndo: true,
  });
  theirs.edit({ z: 'good' });
  await mine.apply(await theirs.sendChanges());
  expect(mine.files()).toEqual({ x: '1', z: 'good' });

  const sent = await codex.call('send', { paths: [mine.dir], changes: true });
  expect(sent.takesBack).toEqual(['x']);
  await hermes.receive();
  await theirs.apply(sent.transferId);
  expect(theirs.files()).toEqual(mine.files());
  await mine.apply(declined, { again: true });
  expect(mine.files()).toEqual({ x: 'bad', z: 'good' });
});

test('an undo takes the heads back too, unless the folder has been sent since', async () => {
  const { mine, theirs } = await sharedProject({ a: '1', b: '1' });
  theirs.edit({ a: '2' });
  const id = await theirs.sendChanges();
  await mine.apply(id);
  expect((await mine.undo(id)).asEdit).toBeUndefined();
  await expect(mine.sendChanges()).rejects.toMatchObject({ code: 'no-changes' });
  expect(await mine.apply(id)).toMatchObject({ changed: ['a'] });
  mine.edit({ b: '2' });
  await theirs.apply(await mine.sendChanges());
  expect(await mine.undo(id)).toMatchObject({ changed: ['a'], asEdit: true });
  await theirs.apply(await mine.sendChanges());
  expect(theirs.files()).toEqual({ a: '1', b: '2' });
});

test('a mirror spares what either side leaves out, and keeps only the user’s own work', async () => {
  const files = { '.gitignore': 'node_modules/\n', a: '1', b: '1', 'data/big': '1' };
  const { mine, theirs, hermes } = await sharedProject(files, { exclude: ['data'] });
  theirs.edit({ a: 'unsent', extra: 'unsent', 'node_modules/x': 'built', 'data/own': 'own' });
  mine.edit({ b: '2' });
  const id = await mine.sendChanges();
  await expect(hermes.call('apply', { id, mirror: true })).rejects.toThrow('name that folder');
  const { conflicts, keptIn = '' } = await theirs.apply(id, { mirror: true });
  expect(theirs.files()).toEqual({
    ...files,
    b: '2',
    'data/big': undefined,
    'node_modules/x': 'built',
    'data/own': 'own',
  });
  await hermes.call('prune', { olderThanSeconds: 0 });
  expect([conflicts, snapshot(keptIn)]).toMatchObject([['a', 'extra'], { a: 'unsent', extra: 'unsent' }]);
});

test('the folder may be left out where exactly one working copy shares the history', async () => {
  const { mine, theirs, codex, hermes } = await sharedProject({ a: '1', b: '1' });
  mine.edit({ a: '2' });
  const id = await mine.sendChanges();
  expect(await hermes.call('apply', { id })).toMatchObject({ dir: theirs.dir, changed: ['a'] });
  const second = workingCopy(hermes, codex, 'second');
  await second.apply(id);
  expect(second.files()).toEqual({ a: '2', b: '1' });
  await expect(hermes.call('apply', { id })).rejects.toMatchObject({ code: 'several-working-copies' });

  const unrelated = workingCopy(codex, hermes, 'other/project');
  unrelated.edit({ a: 'other' });
  const other = await unrelated.send();
  await expect(hermes.call('apply', { id: other })).rejects.toMatchObject({ code: 'no-working-copy' });
  await expect(theirs.decline(other)).rejects.toMatchObject({ code: 'no-working-copy' });
  expect(await hermes.call('diff', { id: other })).toMatchObject({ dir: null, added: ['a'] });
});

test('an apply stops on a branch that lacks the commit of the last send, and a send names what a switch takes back', async () => {
  const { mine, theirs, codex } = await sharedProject({ a: '1', b: '1' });
  codex.engine.env.PATH = process.env.PATH;
  const identity = ['-c', 'user.name=t', '-c', 'user.email=t@example.invalid', '-c', 'commit.gpgsign=false'];
  const git = (...args: string[]) => execFileSync('git', [...identity, ...args], { cwd: mine.dir, stdio: 'ignore' });
  git('init', '-b', 'main');
  git('add', '.');
  git('commit', '-m', 'one');
  git('switch', '-c', 'feature');
  theirs.edit({ a: '2' });
  await mine.apply(await theirs.sendChanges());
  mine.edit({ b: '2' });
  git('commit', '-am', 'two');
  await theirs.apply(await mine.sendChanges());
  theirs.edit({ c: '1' });
  const id = await theirs.sendChanges();

  git('switch', '-c', 'child');
  expect((await codex.call('destination', { id })).otherBranch).toBeUndefined();
  git('switch', 'main');
  await expect(mine.apply(id)).rejects.toMatchObject({ code: 'other-branch', advice: { params: { was: 'feature' } } });
  expect(existsSync(mine.at('c'))).toBe(false);
  expect(await mine.apply(id, { anyBranch: true })).toMatchObject({ added: ['c'] });
  expect((await codex.call('send', { paths: [mine.dir], changes: true })).takesBack).toEqual(['a']);
});
