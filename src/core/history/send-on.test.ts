import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { pairedSides, transferOne } from '../testing/sides';

describe('sending on', () => {
  it('sends what arrived, whatever has been done to the unpacked file', async () => {
    const { codex, hermes } = await pairedSides();
    const { id, payload } = await transferOne(codex, hermes);
    writeFileSync(payload, 'edited');
    const { transferId } = await hermes.call('sendOn', { id, to: 'codex' });
    await codex.receive();
    const { file } = await codex.call('openFile', { id: transferId, path: 'plan.md' });
    expect(readFileSync(file, 'utf8')).toBe('# Plan\n');
  });

  it('sends what was sent, with its note, and its secrets only if they are asked for again', async () => {
    const { codex } = await pairedSides();
    codex.write('app/.env', 'TOKEN=1');
    const paths = [path.dirname(codex.write('app/main.ts', 'x'))];
    const { transferId: id } = await codex.call('send', { paths, note: 'v1', includeSecrets: true });
    expect(await codex.call('sendOn', { id, to: 'hermes' })).toMatchObject({
      note: 'v1',
      files: [{ path: 'app/main.ts' }],
      omitted: [{ path: 'app/.env', why: 'secret' }],
    });
    expect((await codex.call('sendOn', { id, to: 'hermes', includeSecrets: true })).fileCount).toBe(2);
  });
});
