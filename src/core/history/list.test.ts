import { appendFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { buildEnvelope } from '../envelope/testing/build';
import { unpairedHermes } from '../testing/sides';

async function history() {
  const hermes = await unpairedHermes();
  const ids = ['ffffffff', '00000000', '88888888'].map((start, index) => `${start}-0000-4000-8000-00000000${index}abc`);
  for (const [index, transferId] of ids.entries()) {
    const fields = {
      transferId,
      note: ['outline', '회의록', 'photos'][index],
      createdAt: `${2030 - index}-01-01T00:00:00Z`,
    };
    hermes.land(buildEnvelope({ files: { [`file-${index}.txt`]: 'x' }, fields }));
    await hermes.receive();
  }
  const notes = async (query = {}) => (await hermes.call('list', query)).transfers.map(({ note }) => note);
  return { hermes, notes, folder: (index: number) => path.join(hermes.home, 'inbox', ids[index] ?? '') };
}

describe('history', () => {
  it("is in order of arrival, whatever the sender's clock or the IDs say, with or without its index", async () => {
    const { hermes, notes } = await history();
    await hermes.call('read', { id: '1ABC' });
    for (let time = 0; time < 2; time++) {
      expect(await notes()).toEqual(['photos', '회의록', 'outline']);
      expect(await notes({ filter: 'unread' })).toEqual(['photos', 'outline']);
      expect(await hermes.call('list', { offset: 1, limit: 1 })).toMatchObject({
        transfers: [{ note: '회의록' }],
        total: 3,
        counts: { unread: 2 },
      });
      rmSync(path.join(hermes.home, '.index'), { recursive: true });
    }
  });

  it('searches file names, notes, peers and IDs', async () => {
    const { notes } = await history();
    expect(await notes({ search: 'FILE-2' })).toEqual(['photos']);
    expect(await notes({ search: '회의'.normalize('NFD') })).toEqual(['회의록']);
    expect(await notes({ search: 'codex 0abc' })).toEqual(['outline']);
    expect(await notes({ search: 'nothing' })).toEqual([]);
  });

  it('takes only a unique ending for an ID', async () => {
    const { hermes } = await history();
    await expect(hermes.call('show', { id: 'abc' })).rejects.toMatchObject({ code: 'ambiguous-id' });
    await expect(hermes.call('show', { id: 'ffffffff' })).rejects.toMatchObject({ code: 'unknown-id' });
    await expect(hermes.call('show', { id: '../secrets' })).rejects.toMatchObject({ code: 'unknown-id' });
  });

  it('confines a torn line, damaged records or a deleted folder to that transfer', async () => {
    const { hermes, notes, folder } = await history();
    appendFileSync(path.join(folder(0), 'events.jsonl'), '{"at":"2026-');
    appendFileSync(path.join(hermes.home, '.index/catalog'), '\ninbox/ffff');
    for (const file of ['receipt.json', 'manifest.json']) writeFileSync(path.join(folder(1), file), '{');
    rmSync(folder(2), { recursive: true });

    expect(await notes()).toEqual([null, 'outline']);
    expect((await hermes.call('read', { id: '0abc' })).state).toBe('read');
    expect((await hermes.call('show', { id: '1abc' })).problem?.code).toBe('record-damaged');
    expect((await hermes.call('save', { id: '1abc', dir: path.join(hermes.root, 'out') })).saved).toHaveLength(1);
  });
});
