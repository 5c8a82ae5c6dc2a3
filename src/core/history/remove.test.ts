import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { pairedSides, transferOne } from '../testing/sides';

describe('prune', () => {
  it('frees old read transfers, and keeps the unread, the edited and the new', async () => {
    const { codex, hermes } = await pairedSides();
    const read = await transferOne(codex, hermes);
    const unread = await transferOne(codex, hermes);
    const edited = await transferOne(codex, hermes);
    for (const { id } of [read, edited]) await hermes.call('read', { id });
    writeFileSync(edited.payload, 'mine');

    expect((await hermes.call('prune', { olderThanSeconds: 3600 })).pruned).toEqual([]);
    const planned = await hermes.call('prune', { olderThanSeconds: 0, dryRun: true });
    expect(existsSync(read.payload)).toBe(true);
    expect(await hermes.call('prune', { olderThanSeconds: 0 })).toEqual(planned);
    expect(planned).toMatchObject({
      pruned: [read.id],
      kept: [
        { transferId: edited.id, why: 'edited' },
        { transferId: unread.id, why: 'unread' },
      ],
    });
    expect([read, unread, edited].map(({ payload }) => existsSync(payload))).toEqual([false, true, true]);
  });

  it('says what the unread would free, and takes them on request, in quarantine too', async () => {
    const { codex, hermes } = await pairedSides();
    await transferOne(codex, hermes);
    await hermes.call('quarantine', { id: (await transferOne(codex, hermes)).id });
    const { bytes } = await hermes.call('storeSize', {});
    expect(bytes).toBeGreaterThan(2000);
    expect(await hermes.call('prune', { olderThanSeconds: 0 })).toMatchObject({ pruned: [], unreadBytes: bytes });
    expect(await hermes.call('prune', { olderThanSeconds: 0, includeUnread: true })).toMatchObject({
      freedBytes: bytes,
    });
    expect(await hermes.call('storeSize', {})).toEqual({ bytes: 0, transfers: 0 });
  });

  it('keeps the envelope of a send that was never confirmed', async () => {
    const { codex } = await pairedSides();
    const { transferId: id } = await codex.call('send', { note: 'memo' });
    const { kept } = await codex.call('prune', { olderThanSeconds: 0, includeUnread: true });
    expect(kept).toEqual([{ transferId: id, why: 'unsent' }]);
    expect(await codex.call('show', { id })).toMatchObject({ canResend: true });
  });
});

describe('delete', () => {
  it("destroys the user's edits only by force, and takes no blank ID", async () => {
    const { codex, hermes } = await pairedSides();
    const { id, payload } = await transferOne(codex, hermes);
    writeFileSync(`${payload}.mine`, 'my notes');
    await expect(hermes.call('delete', { id: ' ', force: true })).rejects.toMatchObject({ code: 'bad-input' });
    await expect(hermes.call('delete', { id })).rejects.toMatchObject({ code: 'has-edits' });
    await hermes.call('delete', { id, force: true });
    expect(existsSync(payload)).toBe(false);
  });

  it('takes several, and reports each that it could not delete', async () => {
    const { codex, hermes } = await pairedSides();
    const edited = await transferOne(codex, hermes);
    const plain = await transferOne(codex, hermes);
    writeFileSync(edited.payload, 'mine');
    expect(await hermes.call('deleteMany', { ids: [edited.id, 'nonesuch', plain.id] })).toMatchObject({
      deleted: [{ transferId: plain.id }],
      failed: [
        { id: edited.id, problem: { code: 'has-edits' } },
        { id: 'nonesuch', problem: { code: 'unknown-id' } },
      ],
    });
  });

  it('leaves the transfer in place if the trash refuses it', async () => {
    const { codex, hermes } = await pairedSides();
    const { id, payload } = await transferOne(codex, hermes);
    hermes.engine.discard = () => Promise.reject(new Error('No trash on this drive'));
    await expect(hermes.call('delete', { id })).rejects.toThrow('No trash');
    expect(readFileSync(payload, 'utf8')).toBe('# Plan\n');
  });
});
