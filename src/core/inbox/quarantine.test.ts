import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { buildEnvelope } from '../envelope/testing/build';
import { markDue } from '../store/due';
import { addPeer, collectAll, pairedSides, startEngine, transferOne, unpairedHermes } from '../testing/sides';

describe('quarantine', () => {
  it('holds a transfer by hand as manual, even when it arrives again, until it is released', async () => {
    const hermes = await unpairedHermes();
    const letter = buildEnvelope();
    const id = letter.transferId;
    hermes.land(letter);
    await hermes.receive();
    await hermes.call('read', { id });

    const held = await hermes.call('quarantine', { id });
    expect(held).toMatchObject({ state: 'quarantined', refusal: { reason: 'manual' }, payloadDir: null });
    expect(readdirSync(held.dir)).not.toContain('payload');
    hermes.land(letter);
    expect(await hermes.receive()).toMatchObject({ received: [], quarantined: [{ reason: 'manual' }] });
    expect(await hermes.call('verify', { id })).toMatchObject({ ok: false, reason: 'manual' });
    await expect(hermes.call('save', { id, dir: hermes.root })).rejects.toMatchObject({ code: 'wrong-state' });

    const released = await hermes.call('release', { id });
    expect(released.state).toBe('read');
    expect(readFileSync(path.join(released.payloadDir ?? '', 'plan.md'), 'utf8')).toBe('# Plan\n');
    expect(readdirSync(path.join(hermes.home, 'quarantine'))).toEqual([]);
  });

  it("keeps the user's own edits through quarantine and release", async () => {
    const { codex, hermes } = await pairedSides();
    const { id, payload } = await transferOne(codex, hermes);
    writeFileSync(payload, 'my edit');
    const held = await hermes.call('quarantine', { id });
    expect(readFileSync(path.join(held.dir, 'edited/plan.md'), 'utf8')).toBe('my edit');
    const { dir } = await hermes.call('release', { id });
    expect([payload, path.join(dir, 'edited/plan.md')].map((file) => readFileSync(file, 'utf8'))).toEqual([
      '# Plan\n',
      'my edit',
    ]);
  });

  it.each([
    ['damaged', (file: string) => writeFileSync(file, 'rot')],
    ['gone', (file: string) => rmSync(file)],
  ])('keeps the unpacked files when the envelope is %s, since they are the last copy', async (_, spoil) => {
    const { codex, hermes } = await pairedSides();
    const { id } = await transferOne(codex, hermes);
    spoil(path.join(hermes.home, 'inbox', id, 'envelope.zip'));
    const { dir } = await hermes.call('quarantine', { id });
    await expect(hermes.call('release', { id })).rejects.toMatchObject({ kind: 'refused' });
    expect(readFileSync(path.join(dir, 'edited/plan.md'), 'utf8')).toBe('# Plan\n');
  });

  it('releases what was once admitted, whatever has become of names, peers and limits since', async () => {
    const { codex, hermes } = await pairedSides();
    const { id } = await transferOne(codex, hermes);
    const { peerId, receipt } = await hermes.call('show', { id });
    await hermes.call('quarantine', { id });
    await hermes.call('init', { name: 'gemini' });
    await hermes.call('removePeer', { name: 'codex' });
    await hermes.call('configure', { maxUnpackedBytes: 1 });
    expect(await hermes.call('verify', { id })).toMatchObject({ ok: false, reason: 'manual' });
    expect(await hermes.call('release', { id })).toMatchObject({ state: 'unpacked', identity: 'claimed', peerId });
    expect((await hermes.call('show', { id })).receipt).toMatchObject({
      signer: receipt?.signer,
      checks: receipt?.checks,
    });
  });

  it('releases no other envelope than the one that was admitted', async () => {
    const { codex, hermes } = await pairedSides();
    const { id } = await transferOne(codex, hermes);
    const { dir } = await hermes.call('quarantine', { id });
    writeFileSync(path.join(dir, 'envelope.zip'), buildEnvelope({ fields: { transferId: id } }).bytes);
    await expect(hermes.call('release', { id })).rejects.toMatchObject({ code: 'hash-mismatch' });
  });

  it('releases only what passes now', async () => {
    const hermes = await unpairedHermes();
    const letter = buildEnvelope({ sender: { name: 'claude', node: 'laptop' } });
    const id = letter.transferId;
    hermes.land(letter);
    await hermes.receive();
    await expect(hermes.call('release', { id })).rejects.toMatchObject({ code: 'unknown-sender', kind: 'refused' });
    expect(existsSync(path.join(hermes.home, 'inbox', id))).toBe(false);

    await hermes.call('addPeer', { name: 'claude', node: 'laptop', folder: path.join(hermes.root, 'desk') });
    expect(await hermes.call('verify', { id })).toMatchObject({ ok: true });
    expect(await hermes.call('release', { id })).toMatchObject({ state: 'unpacked', peerTold: true });
  });

  it('admits what a new peer had sent, although one of those envelopes is gone', async () => {
    const [codex, hermes] = await Promise.all([startEngine('codex', 'desk'), startEngine('hermes', 'server')]);
    await addPeer(codex, hermes);
    for (const note of ['first', 'second']) await codex.call('send', { note });
    const [lost] = (await hermes.receive()).quarantined.map(({ ref }) => ref).sort();
    rmSync(path.join(hermes.home, lost ?? '', 'envelope.zip'));
    await addPeer(hermes, codex);
    await collectAll(codex, hermes);
    expect(await hermes.receive()).toMatchObject({ unread: [{ note: 'second' }], problems: [] });
  });

  it('keeps one copy of the same refused bytes', async () => {
    const hermes = await unpairedHermes();
    const letter = buildEnvelope({ edit: (entries) => entries.slice(0, 1) });
    for (let time = 0; time < 2; time++) {
      hermes.land(letter);
      expect((await hermes.receive()).quarantined).toMatchObject([{ reason: 'missing-entry' }]);
    }
    expect((await hermes.call('list', { filter: 'quarantine' })).total).toBe(1);
  });

  it('finishes a quarantine that was cut off just after the move', async () => {
    const { codex, hermes } = await pairedSides();
    const { id } = await transferOne(codex, hermes);
    const ref = `quarantine/${id}.manual`;
    markDue(hermes.engine.store(), ref);
    mkdirSync(path.join(hermes.home, 'quarantine'));
    renameSync(path.join(hermes.home, 'inbox', id), path.join(hermes.home, ref));

    await hermes.receive();
    const { report, timeline, dir } = await hermes.call('show', { id });
    expect([report?.reason, timeline.at(-1)?.state]).toEqual(['manual', 'quarantined']);
    expect(readdirSync(dir)).not.toContain('payload');
  });

  it("finishes a release that was cut off with the transfer in both places, keeping the user's edits", async () => {
    const { codex, hermes } = await pairedSides();
    const { id } = await transferOne(codex, hermes);
    const held = await hermes.call('quarantine', { id });
    cpSync(held.dir, path.join(hermes.root, 'held'), { recursive: true });
    const { dir, ref } = await hermes.call('release', { id });
    hermes.write('held/edited/plan.md', 'my edit');
    renameSync(path.join(hermes.root, 'held'), held.dir);
    markDue(hermes.engine.store(), ref);

    await hermes.receive();
    expect((await hermes.call('list', {})).transfers).toMatchObject([{ ref }]);
    expect(readFileSync(path.join(dir, 'edited/plan.md'), 'utf8')).toBe('my edit');
  });
});
