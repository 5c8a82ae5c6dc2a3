import { rmSync } from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';
import { pairedSides, transferOne } from '../testing/sides';

it('marks a transfer read or unread on this side alone, with or without the index', async () => {
  const { codex, hermes } = await pairedSides();
  const { id } = await transferOne(codex, hermes);
  async function standing() {
    const { unread } = (await hermes.call('list', {})).counts;
    rmSync(path.join(hermes.home, '.index'), { recursive: true });
    expect((await hermes.receive()).unreadCount).toBe(unread);
    await codex.receive();
    return [unread, (await codex.call('show', { id })).state];
  }

  await hermes.call('markSeen', { ids: [id] });
  expect(await standing()).toEqual([0, 'verified']);
  await hermes.call('read', { id });
  expect(await hermes.call('markUnread', { ids: [id, id] })).toEqual({ transferIds: [id] });
  expect(await standing()).toEqual([1, 'read']);
  expect((await hermes.call('prune', { keep: 0 })).kept).toEqual([{ transferId: id, why: 'unread' }]);
  await hermes.call('read', { id });
  expect(await standing()).toEqual([0, 'read']);
});
