import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmdirSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import path from 'node:path';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { buildEnvelope } from '../envelope/testing/build';
import { pairedSides, type Side, transferOne, unpairedHermes } from '../testing/sides';

/** Gives a side a trash that, like a system's, puts each folder back where it was. */
function withTrash(side: Side) {
  const trashed: [from: string, to: string][] = [];
  side.engine.discard = (dir) => {
    const place = path.join(side.root, `trashed-${trashed.length}`);
    renameSync(dir, place);
    trashed.push([place, dir]);
    return Promise.resolve();
  };
  return { trashed, restoreAll: () => trashed.splice(0).map(([from, to]) => renameSync(from, to)) };
}

const aMinuteLater = () => vi.setSystemTime(Date.now() + 61_000);
afterEach(() => void vi.useRealTimers());

describe('a deleted transfer', () => {
  it('comes back from the trash as it was, whether received, sent or quarantined', async () => {
    const { codex, hermes } = await pairedSides();
    const { id, payload } = await transferOne(codex, hermes);
    writeFileSync(payload, 'my edit');
    const held = await hermes.call('quarantine', { id: (await transferOne(codex, hermes)).id });
    const sent = await hermes.call('send', { note: 'memo' });
    const before = await hermes.call('list', {});
    const { restoreAll } = withTrash(hermes);
    await hermes.call('deleteMany', { ids: [id, held.ref, sent.transferId] });
    expect((await hermes.call('list', {})).total).toBe(0);

    restoreAll();
    expect(await hermes.call('list', {})).toEqual(before);
    await hermes.receive();
    expect(readFileSync(payload, 'utf8')).toBe('my edit');
    expect(readdirSync(path.join(hermes.home, 'deleted'))).toEqual([]);
  });

  it('comes back from staging, where the trash restores what version 0.1 deleted', async () => {
    const { codex, hermes } = await pairedSides();
    const { id, payload } = await transferOne(codex, hermes);
    const staging = path.join(hermes.home, '.work/staging/1-00000000-00000000');
    mkdirSync(staging);
    renameSync(path.join(hermes.home, 'inbox', id), path.join(staging, id));
    await hermes.receive();
    expect((await hermes.call('list', {})).total).toBe(1);
    expect(readFileSync(payload, 'utf8')).toBe('# Plan\n');
  });

  it('comes back from the trash although another cannot', async () => {
    const { codex, hermes } = await pairedSides();
    const { restoreAll } = withTrash(hermes);
    const sent = await hermes.call('send', { note: 'first' });
    const { id } = await transferOne(codex, hermes);
    await hermes.call('deleteMany', { ids: [sent.transferId, id] });
    rmdirSync(path.join(hermes.home, 'outbox'));
    hermes.write('home/outbox', 'in the way');
    restoreAll();
    expect(await hermes.call('show', { id })).toMatchObject({ state: 'unpacked' });
  });

  it('can be undeleted for a minute, and then goes to the trash', async () => {
    const { codex, hermes } = await pairedSides();
    const { id, payload } = await transferOne(codex, hermes);
    const { trashed } = withTrash(hermes);
    const refs = [`inbox/${id}`];
    await hermes.call('deleteMany', { ids: [id], undoable: true });
    expect((await hermes.receive()).unread).toEqual([]);
    expect(await hermes.call('undelete', { refs })).toMatchObject({ restored: [{ transferId: id }], failed: [] });
    expect([existsSync(payload), trashed]).toEqual([true, []]);

    await hermes.call('deleteMany', { ids: [id], undoable: true });
    aMinuteLater();
    await hermes.receive();
    expect(trashed).toHaveLength(1);
    expect((await hermes.call('undelete', { refs })).failed).toMatchObject([{ problem: { code: 'too-late-to-undo' } }]);
  });

  it("is erased where the drive has no trash, but comes back if it holds the user's work", async () => {
    const { codex, hermes } = await pairedSides();
    const plain = await transferOne(codex, hermes);
    const edited = await transferOne(codex, hermes);
    writeFileSync(edited.payload, 'my edit');
    hermes.engine.discard = () => Promise.reject(new Error('No trash on this drive'));
    await hermes.call('deleteMany', { ids: [plain.id, edited.id], undoable: true });
    aMinuteLater();
    await hermes.receive();
    expect(readdirSync(path.join(hermes.home, 'inbox'))).toEqual([edited.id]);
    expect(readdirSync(path.join(hermes.home, '.work/undo'))).toEqual([]);
  });

  it('that was damaged is admitted when it comes again, and a restore of the old folder overwrites nothing', async () => {
    const hermes = await unpairedHermes();
    const letter = buildEnvelope();
    const dir = path.join(hermes.home, 'inbox', letter.transferId);
    hermes.land(letter);
    await hermes.receive();
    truncateSync(path.join(dir, 'envelope.zip'));
    writeFileSync(path.join(dir, 'notes.md'), 'mine');
    const { restoreAll } = withTrash(hermes);
    await hermes.call('delete', { id: letter.transferId });
    hermes.land(letter);
    expect((await hermes.receive()).received).toHaveLength(1);
    restoreAll();
    expect(await hermes.call('verify', { id: letter.transferId })).toMatchObject({ ok: true });
    expect(readFileSync(path.join(dir, 'restored/notes.md'), 'utf8')).toBe('mine');
  });
});
