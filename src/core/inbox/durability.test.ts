import { execFileSync } from 'node:child_process';
import {
  readlinkSync,
  statSync,
  symlinkSync,
  existsSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { available } from '../../../e2e/support/needs';
import { treeOf } from '../../../e2e/support/waybill';
import { buildEnvelope } from '../envelope/testing/build';
import { pairedSides, transferOne, unpairedHermes } from '../testing/sides';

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

/** A power cut leaves no trace in a file's times, so the note is made newer than the harm done so far. */
function restart(
  { note, notes, id }: Awaited<ReturnType<typeof receiveManyFiles>>,
  unpackedAt = Date.now() / 1000 + 60,
) {
  utimesSync(note, unpackedAt, unpackedAt);
  renameSync(note, path.join(notes, `${id}.1000`));
}

describe('a payload of too many files to sync at once', () => {
  it("is restored after a power cut before anything is shown, but for the user's edits", async () => {
    const received = await receiveManyFiles();
    const { hermes, id, notes, file } = received;
    truncateSync(file(0), 3);
    writeFileSync(file(1), Buffer.alloc(9));
    rmSync(file(2));
    writeFileSync(file(3), 'my edit');
    truncateSync(file(4), 3);
    utimesSync(file(4), 4e9, 4e9);
    restart(received);

    const { editedDir = '' } = await hermes.call('show', { id });
    expect([0, 1, 2, 3, 4].map((n) => readFileSync(file(n), 'utf8'))).toEqual([
      'content 0',
      'content 1',
      'content 2',
      'my edit',
      'con',
    ]);
    expect(treeOf(editedDir), 'what may have been an edit is kept too').toEqual({ '0.txt': Buffer.from('con') });
    expect(readdirSync(notes)).toEqual([]);
  });

  it('leaves alone a shorter version that the user copied in with its old time', async () => {
    const received = await receiveManyFiles();
    const unpackedAt = statSync(received.file(1)).ctimeMs / 1000 - 0.001;
    truncateSync(received.file(0), 3);
    utimesSync(received.file(0), 1e9, 1e9);
    restart(received, unpackedAt);
    await received.hermes.call('list', {});
    expect(readFileSync(received.file(0), 'utf8')).toBe('con');
  });

  it.skipIf(!available('posix'))('is synced and checked with links, loops and pipes in it', async () => {
    const received = await receiveManyFiles();
    const { hermes, notes, file } = received;
    const outside = hermes.write('outside.txt', 'con');
    for (const n of [0, 1, 2]) rmSync(file(n));
    symlinkSync(outside, file(0));
    symlinkSync('nowhere', file(1));
    execFileSync('mkfifo', [file(2)]);
    symlinkSync('.', file(99));
    restart(received);
    expect((await hermes.receive()).problems).toEqual([]);
    expect([readlinkSync(file(0)), readFileSync(outside, 'utf8'), readdirSync(notes)]).toEqual([outside, 'con', []]);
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
    const received = await receiveManyFiles();
    const { hermes, notes, file } = received;
    const other = buildEnvelope({ fields: { transferId: '00000000-0000-4000-8000-000000000000' } });
    hermes.land(other);
    await hermes.receive();
    for (const name of ['envelope.zip', 'payload/plan.md'])
      truncateSync(path.join(hermes.home, 'inbox', other.transferId, name));
    truncateSync(file(0), 3);
    restart(received);
    const otherNote = path.join(notes, `${other.transferId}.1000`);
    writeFileSync(otherNote, '');
    utimesSync(otherNote, 4e9, 4e9);

    const { transfers } = await hermes.call('list', {});
    expect(readFileSync(file(0), 'utf8')).toBe('content 0');
    expect(transfers.map(({ problem }) => problem?.code)).toEqual(['payload-unchecked', undefined]);
  });
});

it('a large payload of few files is synced at once, so nothing is ever guessed about it', async () => {
  const { codex, hermes } = await pairedSides();
  await transferOne(codex, hermes, 'disk.img', 'x'.repeat(17 * 2 ** 20));
  expect(existsSync(path.join(hermes.home, '.work/unsynced'))).toBe(false);
});

it.each([['envelope.zip'], ['payload'], ['manifest.json'], ['envelope.zip', 'payload', 'manifest.json']])(
  'a duplicate repairs a stored copy that has lost %s',
  async (...lost) => {
    const hermes = await unpairedHermes();
    const letter = buildEnvelope();
    const id = letter.transferId;
    hermes.land(letter);
    await hermes.receive();
    for (const name of lost) rmSync(path.join(hermes.home, 'inbox', id, name), { recursive: true });
    hermes.land(letter);
    expect((await hermes.receive()).duplicates).toEqual([id]);
    expect(await hermes.call('verify', { id })).toMatchObject({ ok: true });
    expect(await hermes.call('show', { id })).toMatchObject({ fileCount: 1 });
  },
);
