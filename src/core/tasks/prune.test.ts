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
