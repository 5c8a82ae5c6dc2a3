import { createRequire } from 'node:module';
import { PassThrough, Writable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { crc32 } from 'node:zlib';
import { expect, test } from 'vitest';
import yauzl from 'yauzl';
import { type NewEntry, writeZip } from './write';

test.each([
  ['small entries', () => Buffer.alloc(10_000)],
  ['a streamed entry', () => endless(() => Buffer.alloc(10_000))],
])('a disk that fills up during %s fails the write and closes the source', async (_what, data) => {
  let room = 1_000_000;
  let closed = false;
  const disk = new Writable({
    write(chunk: Buffer, _encoding, done) {
      room -= chunk.length;
      setImmediate(done, room < 0 ? new Error('disk full') : null);
    },
  });
  async function* entries(): AsyncGenerator<NewEntry> {
    try {
      yield* endless(() => ({ name: 'file', data: data(), options: { mode: 0o100644, compressionLevel: 0 } }));
    } finally {
      closed = true;
    }
  }
  await expect(writeZip(entries(), disk)).rejects.toThrow('disk full');
  expect(closed).toBe(true);
});

// The writer reaches into yazl. These say whether it still may, after a change of version.

test("yazl takes its CRC-32 from Node's", () => {
  const asYazl = createRequire(createRequire(import.meta.url).resolve('yazl'));
  expect((asYazl('buffer-crc32') as { unsigned: unknown }).unsigned).toBe(crc32);
});

test('entries that are deflated ahead and set aside in batches read back whole', async () => {
  const texts = Array.from({ length: 200 }, (_, n) => `entry ${n} `.repeat(n));
  async function* entries(): AsyncGenerator<NewEntry> {
    for (const [n, text] of texts.entries()) {
      const options = { mode: 0o100644, compressionLevel: n % 3 ? 6 : 0 };
      yield await Promise.resolve({ name: String(n), data: Buffer.from(text), options });
    }
  }
  const out = new PassThrough();
  const [bytes] = await Promise.all([buffer(out), writeZip(entries(), out)]);
  const zip = await yauzl.fromBufferPromise(bytes);
  const found: unknown[] = [];
  for await (const entry of zip.eachEntry()) {
    const text = String(await buffer(await zip.openReadStreamPromise(entry)));
    found[Number(entry.fileName)] = [text, entry.compressionMethod, entry.crc32];
  }
  expect(found).toEqual(texts.map((text, n) => [text, n % 3 ? 8 : 0, crc32(text)]));
});

async function* endless<T>(make: () => T): AsyncGenerator<T> {
  for (;;) yield await Promise.resolve(make());
}
