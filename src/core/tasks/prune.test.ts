import { existsSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { deskAndWorker } from './testing/worker';

describe.skipIf(process.platform === 'win32')('pruning a task’s reply', () => {
  it.each(['apply', 'decline'] as const)('waits for `%s`, even once it is read', async (settle) => {
    const { desk, round } = await deskAndWorker({ 'a.txt': 'a' });
    const { transferId: id } = (await round('echo b > b.txt')).reply;
    await desk.call('markSeen', { ids: [id] });
    const prune = () => desk.call('prune', { filter: 'received', includeUnread: true });
    expect(await prune()).toMatchObject({ pruned: [], kept: [{ transferId: id, why: 'unapplied' }] });
    await desk.call(settle, { id });
    expect(await prune()).toMatchObject({ pruned: [id], kept: [] });
  });

  it('does not wait if the task changed nothing', async () => {
    const { desk, round } = await deskAndWorker({ 'a.txt': 'a' });
    const { transferId: id } = (await round('echo Done')).reply;
    expect((await desk.call('prune', { filter: 'received', includeUnread: true })).pruned).toEqual([id]);
  });
});

describe.skipIf(process.platform === 'win32')('pruning a task folder', () => {
  const RECEIVED = { filter: 'received', includeUnread: true } as const;

  async function afterTask(script: string) {
    const sides = await deskAndWorker({ 'a.txt': 'a', '.gitignore': 'out\n' });
    const { id } = await sides.round(script);
    await sides.server.receive();
    return { server: sides.server, dir: await sides.folderOf(id) };
  }

  it('removes it with its last task', async () => {
    const { server, dir } = await afterTask('echo b > b.txt');
    expect((await server.call('prune', { keep: 5 })).taskFolders).toBeUndefined();
    expect((await server.call('prune', { ...RECEIVED, dryRun: true })).taskFolders).toEqual([dir]);
    expect(existsSync(dir)).toBe(true);
    await server.call('prune', RECEIVED);
    expect(existsSync(path.dirname(dir))).toBe(false);
  });

  it.each([
    ['an ignored file', 'echo result > out'],
    ['a secret', 'echo TOKEN=1 > .env'],
    ['a commit', 'echo b > b.txt; git add b.txt; git -c user.name=a -c user.email=a@b commit -qm b'],
    ['its owner’s edit', 'true'],
  ])('keeps one with %s', async (_, script) => {
    const { server, dir } = await afterTask(script);
    await sleep(20);
    if (script === 'true') writeFileSync(path.join(dir, 'a.txt'), 'mine');
    expect([(await server.call('prune', RECEIVED)).pruned.length, existsSync(dir)]).toEqual([1, true]);
  });
});
