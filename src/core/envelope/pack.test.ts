import { generateKeyPairSync, randomBytes, randomUUID } from 'node:crypto';
import {
  appendFileSync,
  chmodSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { surveyOf } from '../selection/testing/surveys';
import type { ManifestDraft } from './manifest';
import { type Contents, pack } from './pack';
import { foldName } from './paths';
import { publicKeyOf } from './signature';
import { sha256Of } from './testing/build';
import { digests, digestsIn, type Files, folderWith } from './testing/scratch';
import { verifyEnvelope } from './verify';

const key = generateKeyPairSync('ed25519').privateKey;
const maxUnpackedBytes = 2 ** 30;
const NOTHING: Contents = { files: [], folders: [], omitted: [] };

const contentsOf = (folder: string) =>
  surveyOf(
    readdirSync(folder).map((name) => join(folder, name)),
    {},
  );

function startPacking(
  contents: Contents,
  fields: Partial<ManifestDraft> = {},
  options: Partial<Parameters<typeof pack>[2]> = {},
) {
  const folder = folderWith();
  const file = join(folder, 'envelope.zip');
  const parties = { sender: { name: 'codex', node: 'desk' }, recipient: { name: 'hermes', node: 'server' } };
  const draft = { transferId: randomUUID(), createdAt: new Date().toISOString(), ...parties, ...fields };
  return { folder, file, packing: pack(draft, contents, { file, key, maxUnpackedBytes, ...options }) };
}

async function roundTrip(source: string, fields?: Partial<ManifestDraft>) {
  const { folder, file, packing } = startPacking(await contentsOf(source), fields);
  const packed = await packing;
  const dir = join(folder, 'payload');
  const received = await verifyEnvelope(file, { maxUnpackedBytes, unpackTo: () => ({ dir, executables: true }) });
  return { packed, received, file, dir };
}

test('whatever is packed verifies, signed, and unpacks to the same bytes', async () => {
  const name = fc
    .string({ unit: fc.constantFrom('a', 'B', '7', ' ', '.', '#', 'é', '글', '😀'), maxLength: 6 })
    .map((text) => `_${text}_`);
  const size = fc.oneof(fc.nat(3000), fc.constantFrom(0, 2 ** 18 - 1, 2 ** 18, 2 ** 18 + 1, 2 ** 19));
  const file = fc.record({ folders: fc.subarray(['x', 'y', 'z']), name, size, text: fc.boolean() });
  const trees = fc.uniqueArray(file, { selector: (item) => foldName(item.name), maxLength: 25 });
  await fc.assert(
    fc.asyncProperty(trees, fc.string({ unit: 'binary' }), async (tree, note) => {
      const files: Files = {};
      for (const item of tree) {
        files[[...item.folders, item.name].join('/')] = item.text
          ? Buffer.alloc(item.size, item.name)
          : randomBytes(item.size);
      }
      const { packed, received, file, dir } = await roundTrip(folderWith(files), { note });
      expect(received).toMatchObject({ ok: true, signer: publicKeyOf(key), manifest: { note }, sha256: packed.sha256 });
      expect(packed.sha256).toBe(sha256Of(readFileSync(file)));
      expect(digestsIn(dir)).toEqual(digests(files));
    }),
    { seed: 1, numRuns: 30 },
  );
});

test('many files, some empty, keep their bytes and times', async () => {
  const files = Object.fromEntries(
    Array.from({ length: 1100 }, (_, n) => [`tree/${n}`, `${n} `.repeat((n % 3) * 300)]),
  );
  const source = folderWith(files);
  utimesSync(join(source, 'tree/1'), 1e9, 1e9);
  const { dir } = await roundTrip(source);
  expect(digestsIn(dir)).toEqual(digests(files));
  expect(statSync(join(dir, 'tree/1')).mtimeMs).toBe(1e12);
});

test.skipIf(process.platform === 'win32')(
  'empty folders and the executable bit travel, in a file for its owner alone',
  async () => {
    const source = folderWith({ 'run.sh': 'true' });
    chmodSync(join(source, 'run.sh'), 0o755);
    mkdirSync(join(source, 'empty'));
    const { dir, file } = await roundTrip(source);
    expect(statSync(join(dir, 'run.sh')).mode & 0o100).toBe(0o100);
    expect(readdirSync(join(dir, 'empty'))).toEqual([]);
    expect(statSync(file).mode & 0o777).toBe(0o600);
  },
);

test('a file from before 1970 keeps its time', async () => {
  const source = folderWith({ 'scan.jpg': 'x' });
  const time = new Date('1965-07-13T12:00:00Z');
  utimesSync(join(source, 'scan.jpg'), time, time);
  expect(statSync(join((await roundTrip(source)).dir, 'scan.jpg')).mtime).toEqual(time);
});

test('a transfer of changes carries its base, its removals and the hashes that its files had', async () => {
  const base = randomUUID();
  const sha256 = sha256Of('before');
  const contents = await contentsOf(folderWith({ a: 'after' }));
  const files = contents.files.map((file) => ({ ...file, previousSha256: sha256, private: true }));
  const removed = [{ path: 'b', sha256 }];
  const { manifest } = await startPacking({ ...contents, files }, { base, removed }).packing;
  expect(manifest).toMatchObject({ base, removed, files: [{ previousSha256: sha256, private: true }] });
});

test.each([20_000, 2_000_000])(
  '%i bytes of text are compressed, and as much noise is stored as it is',
  async (size) => {
    const noise = randomBytes(size);
    const { file, packed } = await roundTrip(folderWith({ noise, text: Buffer.alloc(size, 'All work and no play. ') }));
    expect(packed.size).toBeLessThan(size * 1.1);
    expect(readFileSync(file).includes(noise)).toBe(true);
  },
);

test('progress runs to the end of packing, then of verifying', async () => {
  const seen: string[] = [];
  const onProgress = ({ phase, done, total }: Record<string, string | number>) =>
    seen.push([phase, done, total].join(' '));
  await startPacking(
    await contentsOf(folderWith({ a: 'four' })),
    {},
    { onProgress: (progress) => onProgress({ ...progress }) },
  ).packing;
  expect(seen).toEqual(['packing 0 4', 'packing 4 4', 'verifying 0 4', 'verifying 4 4']);
});

test('a file that is already there is left alone', async () => {
  const file = join(folderWith({ taken: 'mine' }), 'taken');
  await expect(startPacking(NOTHING, {}, { file }).packing).rejects.toMatchObject({ code: 'EEXIST' });
  expect(readFileSync(file, 'utf8')).toBe('mine');
});

describe('packing fails and leaves no file', () => {
  async function expectFailure(error: object, ...job: Parameters<typeof startPacking>) {
    const { folder, packing } = startPacking(...job);
    await expect(packing).rejects.toMatchObject(error);
    expect(readdirSync(folder)).toEqual([]);
  }

  const CHANGES: Record<string, (file: string) => void> = {
    grows: (file) => appendFileSync(file, 'more'),
    shrinks: (file) => truncateSync(file, 1),
    'is rewritten at the same size': (file) => writeFileSync(file, randomBytes(statSync(file).size)),
  };

  async function oldFile(size: number) {
    const folder = folderWith({ log: Buffer.alloc(size) });
    utimesSync(join(folder, 'log'), 1e9, 1e9);
    return { file: join(folder, 'log'), contents: await contentsOf(folder) };
  }

  test.each(Object.entries(CHANGES))('when a file %s after it was gathered', async (_how, change) => {
    const { file, contents } = await oldFile(10);
    change(file);
    await expectFailure({ code: 'file-changed', advice: { params: { path: file } } }, contents);
  });

  test.each(Object.entries(CHANGES))('when a file %s while it is being read', async (_how, change) => {
    const { file, contents } = await oldFile(2_000_000);
    const onProgress = ({ done }: { done: number }) => {
      if (done > 0) change(file);
    };
    await expectFailure({ code: 'file-changed' }, contents, {}, { onProgress });
  });

  test.each(Object.entries(CHANGES))('when a file that a second thread hashes %s meanwhile', async (_how, change) => {
    const { file, contents } = await oldFile(2 ** 26);
    const pending = [change];
    const onProgress = ({ done }: { done: number }) => {
      if (done > 0) pending.pop()?.(file);
    };
    await expectFailure({ code: 'file-changed' }, contents, {}, { onProgress });
  });

  test('when a file is gone', async () => {
    const { file, contents } = await oldFile(10);
    rmSync(file);
    await expectFailure({ code: 'file-missing' }, contents);
  });

  test.each(['packing', 'verifying'])('when it is aborted while %s', async (when) => {
    const stop = new AbortController();
    const onProgress = ({ phase }: { phase: string }) => {
      if (phase === when) stop.abort();
    };
    await expectFailure(
      { name: 'AbortError' },
      (await oldFile(2_000_000)).contents,
      {},
      { signal: stop.signal, onProgress },
    );
  });

  test('when the envelope on disk is not what was packed', async () => {
    const file = join(folderWith(), 'envelope.zip');
    const onProgress = ({ phase, done }: { phase: string; done: number }) => {
      if (phase === 'verifying' && done === 0) writeFileSync(file, Buffer.alloc(500_000), { flag: 'r+' });
    };
    const contents = await contentsOf(folderWith({ noise: randomBytes(900_000) }));
    await expectFailure({ code: 'self-check' }, contents, {}, { file, onProgress });
    expect(() => statSync(file)).toThrow('ENOENT');
  });

  const unread = (path: string, size = 1): Contents => ({
    ...NOTHING,
    files: [{ path, source: 'never-opened', size }],
  });

  test.each<[string, string, Contents, Partial<ManifestDraft>]>([
    ['more bytes than the limit', 'too-large', unread('a', maxUnpackedBytes + 1), {}],
    ['too long a note', 'too-large', unread('a'), { note: 'x'.repeat(65_537) }],
    ['a forbidden path', 'unsafe-path', unread('../a'), {}],
    ['a hello with no nonce', 'manifest-invalid', NOTHING, { kind: 'hello' }],
  ])('before reading anything, given %s', async (_what, code, contents, fields) => {
    await expectFailure({ kind: 'refused', code }, contents, fields);
  });
});
