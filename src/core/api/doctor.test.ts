import { renameSync } from 'node:fs';
import { describe, expect, it, vi } from 'vitest';
import { findRecord } from '../store/find';
import { addEvents } from '../store/write';
import { pairedSides } from '../testing/sides';
import { shortId } from '../text/format';

/** Root may write anywhere, and Windows has no modes, so the system's answer for these folders is scripted. */
const { readOnly, denyWriting } = vi.hoisted(() => {
  const readOnly = new Set<unknown>();
  const W_OK = 2;
  function denyWriting(path: unknown, mode = 0): void {
    if (readOnly.has(path) && mode & W_OK)
      throw Object.assign(new Error(`EACCES: permission denied, access '${String(path)}'`), {
        code: 'EACCES',
        syscall: 'access',
        path,
      });
  }
  return { readOnly, denyWriting };
});
vi.mock(import('node:fs'), async (original) => {
  const fs = await original();
  const accessSync: typeof fs.accessSync = (path, mode) => {
    fs.accessSync(path, mode);
    denyWriting(path, mode);
  };
  return { ...fs, accessSync };
});
vi.mock(import('node:fs/promises'), async (original) => {
  const fs = await original();
  const access: typeof fs.access = (path, mode) => fs.access(path, mode).then(() => denyWriting(path, mode));
  return { ...fs, access };
});

describe('doctor', () => {
  it('reports a queued send whose upload failed, until it has gone, and not one whose peer was only away', async () => {
    const { codex, hermes } = await pairedSides();
    const problems = async () => (await codex.call('doctor', {})).problems;
    renameSync(hermes.downloads, `${hermes.downloads}.away`);
    const { transferId, state } = await codex.call('send', { note: 'Hello' });
    renameSync(`${hermes.downloads}.away`, hermes.downloads);
    expect([state, await problems()]).toEqual(['queued', []]);

    const store = codex.engine.store();
    const problem = { code: 'upload-stalled', message: 'It stalled.', temporary: true } as const;
    addEvents(store, findRecord(store, transferId), { event: 'queued', problem });
    const message = `${shortId(transferId)} is still queued for hermes. It stalled.`;
    expect(await problems()).toMatchObject([{ code: 'upload-stalled', message }]);
    await codex.call('resend', { id: transferId });
    expect(await problems()).toEqual([]);
  });

  it.each(['a peer’s folder', 'the store'])('reports that %s can’t be written', async (which) => {
    const { codex, hermes } = await pairedSides();
    const folder = which === 'the store' ? codex.engine.store().root : hermes.downloads;
    readOnly.add(folder);
    expect(await codex.call('doctor', {})).toMatchObject({
      ok: false,
      problems: [{ code: 'no-access', message: expect.stringContaining(folder) as string }],
    });
  });

  it('notes an old Tailscale, which is no problem', async () => {
    const { codex } = await pairedSides();
    expect((await codex.call('doctor', {})).notes).toEqual([]);
    vi.spyOn(codex.engine.tailscale, 'outdated').mockResolvedValue({ version: '1.68.2', needed: '1.70' });
    expect(await codex.call('doctor', {})).toMatchObject({
      ok: true,
      notes: [{ code: 'tailscale-old', message: expect.stringMatching(/1\.68\.2 is older than the 1\.70/) as string }],
    });
  });
});
