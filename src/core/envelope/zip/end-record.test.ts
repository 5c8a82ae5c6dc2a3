import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { buildEnvelope } from '../testing/build';
import { buildZip } from '../testing/raw-zip';
import { folderWith } from '../testing/scratch';
import { hasEndRecord } from './end-record';

const saved = (bytes: Buffer) => join(folderWith({ file: bytes }), 'file');

test.each([false, true])('only the whole file has one, even with a ZIP stored inside it (ZIP64: %s)', async (zip64) => {
  const inner = buildZip([{ name: 'inner', data: 'x', zip64 }]);
  const { bytes } = buildEnvelope({ files: { 'inner.zip': inner }, form: { zip64 }, zip: { comment: 'end' } });
  const file = saved(bytes);
  const whole: number[] = [];
  for (let length = bytes.length; length >= 0; length--) {
    truncateSync(file, length);
    if (await hasEndRecord(file)) whole.push(length);
  }
  expect(whole).toEqual([bytes.length]);
});

test('a damaged envelope is not taken for one that is still arriving', async () => {
  const { bytes } = buildEnvelope();
  const junk = Buffer.from('junk');
  const damaged = [
    Buffer.concat([junk, bytes]),
    Buffer.concat([bytes, junk]),
    buildEnvelope({ zip: { count: 1 } }).bytes,
  ];
  expect(await Promise.all(damaged.map((file) => hasEndRecord(saved(file))))).toEqual([true, true, true]);
});
