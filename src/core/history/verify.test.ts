import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { buildEnvelope } from '../envelope/testing/build';
import { pairedSides, transferOne } from '../testing/sides';

describe('verify', () => {
  it('reports an edited or missing payload file, and neither restores nor quarantines it', async () => {
    const { codex, hermes } = await pairedSides();
    const { id, payload } = await transferOne(codex, hermes);
    expect(await hermes.call('verify', { id })).toMatchObject({ ok: true, identity: 'proven' });
    writeFileSync(payload, '# Plam\n');
    expect(await hermes.call('verify', { id })).toMatchObject({
      ok: false,
      reason: 'hash-mismatch',
      changed: ['plan.md'],
    });
    expect(await hermes.call('locate', { id, path: 'plan.md' })).toMatchObject({ file: payload, changed: true });
    expect((await hermes.receive()).unread).toMatchObject([{ transferId: id }]);
    expect(readFileSync(payload, 'utf8')).toBe('# Plam\n');
    rmSync(payload);
    expect(await hermes.call('verify', { id })).toMatchObject({ ok: false, changed: ['plan.md'] });
  });

  it('notices a stored envelope swapped for another valid one', async () => {
    const { codex, hermes } = await pairedSides();
    const { id } = await transferOne(codex, hermes);
    writeFileSync(
      path.join(hermes.home, 'inbox', id, 'envelope.zip'),
      buildEnvelope({ fields: { transferId: id } }).bytes,
    );
    expect(await hermes.call('verify', { id })).toMatchObject({ ok: false, reason: 'hash-mismatch' });
    await expect(hermes.call('save', { id, dir: path.join(hermes.root, 'out') })).rejects.toMatchObject({
      code: 'record-damaged',
    });
  });

  it('checks a file as receive would, and stores nothing', async () => {
    const { codex, hermes } = await pairedSides();
    const { envelope, transferId } = await codex.call('pack', { note: 'hi', out: path.join(codex.root, 'out') });
    expect(await hermes.call('verify', { file: envelope })).toMatchObject({ ok: true, transferId, identity: 'proven' });
    expect(await codex.call('verify', { file: envelope })).toMatchObject({ ok: false, reason: 'wrong-recipient' });
    const renamed = hermes.write('mine.zip', readFileSync(envelope));
    expect(await hermes.call('verify', { file: renamed })).toMatchObject({ ok: false, reason: 'name-mismatch' });
    expect((await hermes.call('list', {})).total).toBe(0);
  });
});
