import { appendFileSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { pairedSides } from '../testing/sides';

const LOG = '빌드 \x1b[32mok\x1b[0m\n'.repeat(40_000);

/** Sends a file, or its folder, and changes it once it has been chosen and again as it is read. */
async function sendWhile(bytes: string | Buffer, change: (file: string) => void, named = (file: string) => file) {
  const { codex, hermes } = await pairedSides();
  const file = codex.write('logs/build.log', bytes);
  const stop = codex.engine.bus.subscribe((event) => {
    if (event.type === 'progress' && event.phase === 'packing') change(file);
  });
  const sent = await codex.call('send', { paths: [named(file)] }).finally(stop);
  await hermes.receive();
  const arrived = await hermes.call('openFile', { id: sent.transferId, path: 'build.log' });
  return { sent, arrived: readFileSync(arrived.file) };
}

const append = (file: string) => appendFileSync(file, 'more\n');

describe('a file that changes while it is sent', () => {
  it.each([
    ['a log', Buffer.from(LOG), undefined],
    ['a log in a folder', Buffer.from(LOG), (file: string) => path.dirname(file)],
    ['a log in UTF-16', Buffer.from(`\ufeff${LOG}`, 'utf16le'), undefined],
  ])('goes as far as it had been written if it is %s that is added to', async (_, bytes, named) => {
    const { sent, arrived } = await sendWhile(bytes, append, named);
    expect(sent.files).toMatchObject([{ size: bytes.length, growing: true }]);
    expect(arrived.equals(bytes)).toBe(true);
  });

  const rotate = (file: string) => {
    renameSync(file, `${file}.1`);
    writeFileSync(file, `${LOG}more\n`);
  };
  it.each([
    ['a database that grows', `SQLite format 3\0${LOG}`, append],
    ['text that is saved again with a line put in', LOG, (file: string) => writeFileSync(file, `new\n${LOG}`)],
    ['a log that is emptied', LOG, (file: string) => writeFileSync(file, 'x')],
    ['a log that is replaced', LOG, rotate],
  ])('stops the send if it is %s', async (_, bytes, change) => {
    await expect(sendWhile(bytes, change)).rejects.toMatchObject({ code: 'file-changed' });
  });
});
