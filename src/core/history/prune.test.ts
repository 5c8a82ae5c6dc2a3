import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { newOwnerName } from '../system/owner';
import { pairedSides, transferOne } from '../testing/sides';

describe('prune', () => {
  it('takes what `list` finds, and spares the newest of those', async () => {
    const { codex, hermes } = await pairedSides();
    const ids: string[] = [];
    for (const name of ['a.log', 'b.md', 'c.log', 'd.log']) ids.push((await transferOne(codex, hermes, name)).id);
    await hermes.call('markSeen', { ids });
    await expect(hermes.call('prune', { search: ' ' })).rejects.toMatchObject({ code: 'bad-input' });
    expect((await hermes.call('prune', { filter: 'sent' })).pruned).toEqual([]);
    expect((await hermes.call('prune', { keep: 0, olderThanSeconds: 3600 })).pruned).toEqual([]);
    expect((await hermes.call('prune', { search: '*.log', peer: 'codex', keep: 1 })).pruned).toEqual([ids[2], ids[0]]);
    expect((await hermes.call('list', {})).transfers.map(({ transferId }) => transferId)).toEqual([ids[3], ids[1]]);
  });

  it('leaves only a timeline, which makes a repeat a duplicate', async () => {
    const { codex, hermes } = await pairedSides();
    const { transferId: id } = await codex.call('send', { paths: [codex.write('a.md', 'x')] });
    const letters = hermes.intercept();
    hermes.land(...letters);
    await hermes.receive();
    await hermes.call('prune', { keep: 0, includeUnread: true });
    expect(readdirSync(path.join(hermes.home, 'deleted', id))).toEqual(['events.jsonl']);
    hermes.land(...letters);
    expect(await hermes.receive()).toMatchObject({ received: [], duplicates: [id] });
  });

  it('keeps what a project needs to merge its next changes, and says so, as `delete` does', async () => {
    const { codex, hermes } = await pairedSides();
    const lines = (first: string, last: string) => `${first}\n2\n3\n4\n${last}\n`;
    const dir = path.dirname(codex.write('app/main.ts', lines('1', '5')));
    const { transferId: id } = await codex.call('send', { paths: [dir], changes: 'auto' });
    await hermes.receive();
    const there = path.join(hermes.root, 'app');
    await hermes.call('apply', { id, dir: there });
    await codex.receive();
    expect(await codex.call('prune', { keep: 0 })).toMatchObject({ pruned: [id], stillNeeded: { projects: [dir] } });
    expect(await hermes.call('delete', { id })).toMatchObject({ stillNeeded: { projects: [there] } });

    const file = codex.write('app/main.ts', lines('ours', '5'));
    hermes.write('app/main.ts', lines('1', 'theirs'));
    const reply = await hermes.call('send', { paths: [there], changes: true });
    await codex.receive();
    expect(await codex.call('status', {})).toMatchObject({
      repliesWaiting: [{ dir, transferIds: [reply.transferId] }],
    });
    await codex.call('apply', { id: reply.transferId });
    expect(readFileSync(file, 'utf8')).toBe(lines('ours', 'theirs'));
  });

  it('is finished by the next pass if it was killed half-way through a transfer', async () => {
    const { codex, hermes } = await pairedSides();
    const { id } = await transferOne(codex, hermes);
    const tombstone = path.join(hermes.home, 'deleted', id);
    mkdirSync(path.dirname(tombstone));
    renameSync(path.join(hermes.home, 'inbox', id), tombstone);
    // Named for a process that can't exist.
    const note = hermes.write(`home/.work/erasing/${newOwnerName().replace(/^\d+/, '99999999')}`, '');
    await hermes.receive();
    expect([readdirSync(tombstone), existsSync(note)]).toEqual([['events.jsonl'], false]);
  });
});
