import { generateKeyPairSync, randomBytes, sign } from 'node:crypto';
import { existsSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { FileEntry, Manifest } from './manifest';
import { publicKeyOf } from './signature';
import { buildEnvelope, type Recipe, sha256Of } from './testing/build';
import { mutate, seededRandom } from './testing/mutate';
import { digests, digestsIn, type Files, folderWith, receive } from './testing/scratch';
import { checkIntegrity, CHECKS } from './verify';

const key = generateKeyPairSync('ed25519').privateKey;
const FILES = { 'plan.md': '# Plan\n'.repeat(50), 'a/b/보고서.txt': '안녕', empty: '' };
const onPosix = test.skipIf(process.platform === 'win32');
const record = (path: string, data: string, more: object) => ({
  path,
  size: data.length,
  sha256: sha256Of(data),
  ...more,
});
const manyFiles = (): Files =>
  Object.fromEntries(Array.from({ length: 1200 }, (_, n) => [`${n % 7}/${n}`, `file ${n}`]));

const FORMS: Record<string, Recipe> = {
  'stored entries': {},
  'deflated entries': { form: { deflate: true } },
  descriptors: { form: { deflate: true, descriptor: 16 } },
  'descriptors with no signature': { form: { descriptor: 12 } },
  ZIP64: { form: { zip64: true } },
  'ZIP64 descriptors': { form: { zip64: true, descriptor: 24 } },
  'ZIP64 descriptors with no signature': { form: { zip64: true, descriptor: 20 } },
  'names without the UTF-8 flag': { form: { stated: { flags: 0 } } },
  'no mode bits': { form: { mode: 0 } },
  'the manifest last': { edit: (entries) => entries.toReversed() },
  'folder entries': { edit: (entries) => [{ name: 'payload/' }, ...entries, { name: 'payload/a/', deflate: true }] },
  'a comment': { zip: { comment: 'made by a script' } },
};

describe('a sound envelope', () => {
  test.each(Object.entries(FORMS))('may have %s', async (_form, recipe) => {
    const files = { ...FILES, noise: randomBytes(700_000), quiet: Buffer.alloc(3_000_000) };
    const { refusal, dir } = await receive(buildEnvelope({ files, ...recipe }));
    expect(refusal).toBeUndefined();
    expect(digestsIn(dir)).toEqual(digests(files));
  });

  test('may hold names that are distinct only in Turkish, or that mean something to JavaScript', async () => {
    const files = { sıra: '1', sira: '2', ['__proto__']: '3', 'manifest.json': '4' };
    expect(digestsIn((await receive(buildEnvelope({ files }))).dir)).toEqual(digests(files));
  });

  test('may be written as PowerShell does, and signed as written', async () => {
    const files = [record('a', 'x', { sha256: sha256Of('x').toUpperCase(), 'x-tag': { 10: 1, 9: 2 } })];
    const text = (json: unknown) =>
      `\ufeff${JSON.stringify(JSON.parse(String(json)), null, 4).replaceAll('\n', '\r\n')}`;
    const { result } = await receive(
      buildEnvelope({
        key,
        files: { a: 'x' },
        fields: { files, createdAt: '2026-12-31T18:00:00.1234567+09:00' },
        edit: (entries) => entries.map((entry, at) => (at === 0 ? { ...entry, data: text(entry.data) } : entry)),
      }),
    );
    expect(result).toMatchObject({
      ok: true,
      signer: publicKeyOf(key),
      manifest: { files: [{ sha256: sha256Of('x') }] },
    });
    expect(result.ok && result.manifestBytes.toString()).toMatch(/^\ufeff\{\r\n.*x-tag/s);
  });

  test('is signed over "waybill/1", a line feed and canonical JSON, and its signer has one spelling', async () => {
    const transferId = '019b76da-a800-7c3e-9f41-5d2a8e6b0c17';
    const canonical =
      '{"createdAt":"2026-12-31T09:00:00Z","files":[],"note":"서명","protocol":"waybill",' +
      '"recipient":{"name":"hermes","node":"server"},"schemaVersion":1,' +
      `"sender":{"name":"codex","node":"desk"},"transferId":"${transferId}"}`;
    const value = sign(null, Buffer.from(`waybill/1\n${canonical}`), key).toString('base64');
    const signature = { algorithm: 'ed25519', publicKey: publicKeyOf(key).replace('=', ''), value };
    const fields = { transferId, createdAt: '2026-12-31T09:00:00Z', note: '서명', signature };
    expect((await receive(buildEnvelope({ files: {}, fields }))).result).toMatchObject({
      ok: true,
      signer: publicKeyOf(key),
    });
  });

  test('lists the checks that applied, and no others', async () => {
    const all = await receive(buildEnvelope({ key }), { admit: () => undefined });
    const fewest = await receive(buildEnvelope(), { name: undefined });
    expect(all.result).toMatchObject({ checks: CHECKS });
    expect(fewest.result).toMatchObject({ checks: ['structure', 'paths', 'manifest', 'entries', 'sizes', 'hashes'] });
  });

  test('large enough for a second thread gets the same hash, and reports its progress to the end', async () => {
    const envelope = buildEnvelope({ files: { large: Buffer.alloc(40_000_000, 'waybill') } });
    const onProgress = vi.fn();
    const { result } = await receive(envelope, { onProgress, unpackTo: undefined });
    expect(result).toMatchObject({ ok: true, sha256: sha256Of(envelope.bytes) });
    expect(onProgress).toHaveBeenLastCalledWith({ done: 40_000_000, total: 40_000_000 });
  });
});

test('null in an optional field means absent, at any depth, and is signed as written', async () => {
  const fields = {
    note: null,
    thread: null,
    sender: { name: 'codex', node: 'desk', nodeId: null },
    files: [record('a', 'x', { modifiedAt: null, executable: null })],
  };
  const { result } = await receive(buildEnvelope({ key, files: { a: 'x' }, fields }));
  expect(result).toMatchObject({ ok: true, signer: publicKeyOf(key) });
  expect(JSON.stringify(result.manifest)).not.toContain('null');
});

test('a change may remove a path and add its other case, or a folder in its place', async () => {
  const removed = ['README', 'docs'].map((path) => ({ path, sha256: sha256Of('') }));
  const { result } = await receive(buildEnvelope({ files: { readme: 'x', 'docs/a': 'x' }, fields: { removed } }));
  expect(result).toMatchObject({ ok: true, manifest: { removed } });
});

test.each<[string, object]>([
  ['a field that a later version gave a meaning', { base: 7, files: [record('a', 'x', { private: 'yes' })] }],
  ['a removal that leaves its folder', { removed: [{ path: '../a', sha256: sha256Of('') }] }],
  ['a note past the limit', { note: 'x'.repeat(70_000) }],
])('an envelope with %s is not admitted, but one that is stored already stays readable', async (_what, fields) => {
  const envelope = buildEnvelope({ files: { a: 'x' }, fields: { ...fields } });
  const { result, folder, dir } = await receive(envelope);
  const stored = await checkIntegrity(join(folder, envelope.name), { unpackTo: dir });
  expect([result.ok, stored.ok, stored.manifest?.removed, stored.manifest?.base]).toEqual([
    false,
    true,
    undefined,
    undefined,
  ]);
  expect(digestsIn(dir)).toEqual(digests({ a: 'x' }));
});

describe('the caller', () => {
  test('checks the parties before any entry is compared or unpacked', async () => {
    const refusal = { reason: 'unknown-sender', detail: 'Add the peer.' } as const;
    const admit = vi.fn(() => refusal);
    const unpackTo = vi.fn();
    const { result } = await receive(buildEnvelope({ key, edit: (entries) => entries.slice(0, 1) }), {
      admit,
      unpackTo,
    });
    expect(result).toMatchObject({ refusal, manifest: { sender: { name: 'codex' } } });
    expect(admit).toHaveBeenCalledExactlyOnceWith(result.manifest, publicKeyOf(key));
    expect(unpackTo).not.toHaveBeenCalled();
  });

  test('is never asked about a forged manifest', async () => {
    const admit = vi.fn();
    const { result } = await receive(buildEnvelope({ key, tamper: { note: 'forged' } }), { admit });
    expect(result.signer).toBeUndefined();
    expect(admit).not.toHaveBeenCalled();
  });

  test('gets its own error back, not a refusal', async () => {
    const unpackTo = () => {
      throw new Error('too little room');
    };
    await expect(receive(buildEnvelope(), { unpackTo })).rejects.toThrow('too little room');
  });

  test.each([
    ['a large file', () => ({ large: Buffer.alloc(40_000_000) })],
    ['many files', manyFiles],
  ])('can abort %s, which leaves nothing unpacked', async (_what, files) => {
    const stop = new AbortController();
    const unpackTo = join(folderWith(), 'payload');
    const options = { unpackTo, signal: stop.signal, onProgress: () => stop.abort() };
    await expect(receive(buildEnvelope({ files: files() }), options)).rejects.toMatchObject({ name: 'AbortError' });
    expect(existsSync(unpackTo)).toBe(false);
  });
});

describe('unpacking', () => {
  test.each([
    ['2020-02-29T12:00:00.5+09:00', '2020-02-29T03:00:00.500Z'],
    ['1965-07-13T12:00:00Z', '1965-07-13T12:00:00.000Z'],
    ['2016-12-31t23:59:60z', '2016-12-31T23:59:59.000Z'],
    ['2001-01-01 00:00:00.123456-01:00', '2001-01-01T01:00:00.123Z'],
  ])('restores the time %s', async (modifiedAt, expected) => {
    const { dir } = await receive(
      buildEnvelope({ files: { a: 'x' }, fields: { files: [record('a', 'x', { modifiedAt })] } }),
    );
    expect(statSync(join(dir, 'a')).mtime.toISOString()).toBe(expected);
  });

  onPosix.each([true, false])(
    'sets the executable bit from the manifest alone, if allowed (%s)',
    async (executables) => {
      const dir = join(folderWith(), 'payload');
      const fields = { files: [record('run', 'x', { executable: true }), record('plain', 'x', {})] };
      const envelope = buildEnvelope({ files: { run: 'x', plain: 'x' }, fields, form: { mode: 0o104777 } });
      await receive(envelope, { unpackTo: () => ({ dir, executables }) });
      const bits = ['run', 'plain'].map((name) => statSync(join(dir, name)).mode & 0o4100);
      expect(bits).toEqual([executables ? 0o100 : 0, 0]);
    },
  );

  test('writes only the paths that were picked', async () => {
    const dir = join(folderWith(), 'payload');
    const unpackTo = () => ({ dir, executables: false, only: (path: string) => path === 'plan.md' });
    await receive(buildEnvelope({ files: FILES, fields: { folders: ['bare'] } }), { unpackTo });
    expect(readdirSync(dir)).toEqual(['plan.md']);
  });

  test('makes the empty folders', async () => {
    const { dir } = await receive(buildEnvelope({ fields: { folders: ['a/b'] } }));
    expect(readdirSync(join(dir, 'a/b'))).toEqual([]);
  });

  test('finds another name for a file that is there already, and overwrites nothing', async () => {
    const dir = folderWith({ taken: 'first' });
    const { result } = await receive(buildEnvelope({ files: { taken: 'second' } }), { unpackTo: dir });
    expect(result).toMatchObject({ renamed: { taken: 'taken (2)' } });
    expect(digestsIn(dir)).toEqual(digests({ taken: 'first', 'taken (2)': 'second' }));
  });

  test('leaves nothing when the last of many files is wrong', async () => {
    const edit: Recipe['edit'] = (entries) =>
      entries.map((entry, at) => (at === 1200 ? { ...entry, data: 'file 0000' } : entry));
    const { refusal, dir } = await receive(buildEnvelope({ files: manyFiles(), edit }));
    expect(refusal?.reason).toBe('hash-mismatch');
    expect(existsSync(dir)).toBe(false);
  });
});

test('a damaged envelope is refused and leaves nothing, or is accepted with the same content', async () => {
  const sound = Object.values(FORMS).map((recipe) => buildEnvelope({ files: FILES, key, ...recipe }));
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...sound), fc.noBias(fc.nat()), async ({ name, bytes }, seed) => {
      const { result, folder, dir } = await receive({ name, bytes: mutate(bytes, seededRandom(seed)) });
      expect(readdirSync(folder).sort()).toEqual(result.ok ? [name, 'payload'] : [name]);
      if (result.ok) expect(digestsIn(dir)).toEqual(digests(FILES));
      rmSync(folder, { recursive: true });
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test('no value in a manifest makes the verifier throw, or unpack anything but the payload', async () => {
  const value = fc.oneof(
    fc.jsonValue(),
    fc.array(fc.string({ unit: fc.constantFrom('a', '.', '/', '\0', 'plan.md') })),
  );
  const change = (keys: string[]) => fc.dictionary(fc.constantFrom(...keys), value, { maxKeys: 1 });
  await fc.assert(
    fc.asyncProperty(change(Object.keys(Manifest.shape)), change(Object.keys(FileEntry.shape)), async (top, inner) => {
      const tamper = { files: [record('plan.md', 'x', inner)], ...top };
      const { result, folder } = await receive(buildEnvelope({ files: { 'plan.md': 'x' }, tamper }));
      const unpacked = [...digestsIn(folder)].filter(([path]) => !path.endsWith('.zip'));
      expect(unpacked).toEqual(result.ok ? [['payload/plan.md', sha256Of('x')]] : []);
    }),
    { seed: 1, numRuns: 400 },
  );
});
