import { existsSync, mkdirSync, readdirSync, renameSync } from 'node:fs';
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
