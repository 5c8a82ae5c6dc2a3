import { readdirSync, readFileSync, renameSync, rmSync, truncateSync, utimesSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { buildEnvelope } from '../envelope/testing/build';
import { unpairedHermes } from '../testing/sides';

async function receiveManyFiles() {
  const hermes = await unpairedHermes();
  const letter = buildEnvelope({
    files: Object.fromEntries(Array.from({ length: 40 }, (_, n) => [`${n}.txt`, `content ${n}`])),
  });
  hermes.land(letter);
  await hermes.receive();
  const notes = path.join(hermes.home, '.work/unsynced');
  const file = (n: number) => path.join(hermes.home, 'inbox', letter.transferId, 'payload', `${n}.txt`);
  return { hermes, id: letter.transferId, notes, note: path.join(notes, readdirSync(notes)[0] ?? ''), file };
}

describe('a payload too big to sync at once', () => {
  it("is restored after a power cut before anything is shown, but for the user's edits", async () => {
    const { hermes, id, notes, note, file } = await receiveManyFiles();
    truncateSync(file(0), 3);
    writeFileSync(file(1), Buffer.alloc(9));
    rmSync(file(2));
    writeFileSync(file(3), 'my edit');
    // Those went unnoticed by the clock, as a power cut's damage does. The next is the user's.
    for (const damaged of [file(0), file(1), file(3), path.dirname(file(2))]) utimesSync(damaged, 1e9, 1e9);
    truncateSync(file(4), 3);
    utimesSync(file(4), 4e9, 4e9);
    renameSync(note, path.join(notes, `${id}.1000`));

    await hermes.call('list', {});
    expect([0, 1, 2, 3, 4].map((n) => readFileSync(file(n), 'utf8'))).toEqual([
      'content 0',
      'content 1',
      'content 2',
      'my edit',
      'con',
    ]);
    expect(readdirSync(notes)).toEqual([]);
  });

  it('does not get back a file that the user deleted', async () => {
    const { hermes, id, notes, note, file } = await receiveManyFiles();
    utimesSync(note, 1e9, 1e9);
    rmSync(file(2));
    renameSync(note, path.join(notes, `${id}.1000`));
    await hermes.call('list', {});
    expect(readdirSync(path.dirname(file(2)))).toHaveLength(39);
  });

  it('is only synced, and never restored, if the machine has stayed up', async () => {
    const { hermes, notes, note, file } = await receiveManyFiles();
    truncateSync(file(0), 3);
    utimesSync(note, 1e9, 1e9);
    await hermes.receive();
    expect([readFileSync(file(0), 'utf8'), readdirSync(notes)]).toEqual(['con', []]);
  });

  it("is restored although another transfer's envelope is damaged", async () => {
    const { hermes, id, notes, note, file } = await receiveManyFiles();
    const other = buildEnvelope({ fields: { transferId: '00000000-0000-4000-8000-000000000000' } });
    hermes.land(other);
    await hermes.receive();
    for (const name of ['envelope.zip', 'payload/plan.md'])
      truncateSync(path.join(hermes.home, 'inbox', other.transferId, name));
    writeFileSync(path.join(notes, `${other.transferId}.1000`), '');
    truncateSync(file(0), 3);
    utimesSync(file(0), 1e9, 1e9);
    renameSync(note, path.join(notes, `${id}.1000`));

    utimesSync(path.join(hermes.home, 'inbox', other.transferId, 'payload/plan.md'), 1e9, 1e9);
    const { transfers } = await hermes.call('list', {});
    expect(readFileSync(file(0), 'utf8')).toBe('content 0');
    expect(transfers.map(({ problem }) => problem?.code)).toEqual(['payload-unchecked', undefined]);
  });
});
