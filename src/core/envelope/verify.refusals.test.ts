import { generateKeyPairSync, randomBytes, randomUUID } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { deflateRawSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import type { Reason } from '../system/reasons';
import { publicKeyOf } from './signature';
import { buildEnvelope, type Recipe, sha256Of } from './testing/build';
import { fields, type RawEntry } from './testing/raw-zip';
import { receive } from './testing/scratch';

type Fault = Recipe & { damage?: (bytes: Buffer) => Buffer };

const key = generateKeyPairSync('ed25519').privateKey;
const PLAN = '# Plan\n';
const LARGE = randomBytes(600_000);
const record = { path: 'plan.md', size: PLAN.length, sha256: sha256Of(PLAN) };

const change = (index: number, changes: Partial<RawEntry>): Fault => ({
  edit: (entries) => entries.map((entry, at) => (at === index ? { ...entry, ...changes } : entry)),
});
const file = (changes: Partial<RawEntry>) => change(1, changes);
const largeFile = (changes: Partial<RawEntry>): Fault => ({ files: { large: LARGE }, ...file(changes) });
const manifestText = (data: string | Buffer) => change(0, { data });
const rewritten = (from: string, to: string): Fault => ({
  edit: (entries) => entries.map((entry) => ({ ...entry, data: String(entry.data).replace(from, to) })),
});
const adding = (...extra: RawEntry[]): Fault => ({ edit: (entries) => [...entries, ...extra] });
const named = (...paths: string[]): Fault => ({ files: Object.fromEntries(paths.map((path) => [path, 'x'])) });
const declaring = (changes: object): Fault => ({ fields: { files: [{ ...record, ...changes }] } });
const byteFromEnd = (distance: number, value: number): Fault => ({
  damage: (bytes) => bytes.fill(value, bytes.length - distance, bytes.length - distance + 1),
});
const unicodePath = (name: string) =>
  Buffer.concat([fields([2, 0x7075], [2, 5 + name.length], [5, 1]), Buffer.from(name)]);
const numbered = (count: number) => Array.from({ length: count }, (_, index) => String(index));

const FAULTS: Partial<Record<Reason, Record<string, Fault>>> = {
  'malformed-zip': {
    'an empty file': { damage: () => Buffer.alloc(0) },
    'a file cut short': { damage: (bytes) => bytes.subarray(0, -1) },
    'bytes in front': { damage: (bytes) => Buffer.concat([Buffer.from('#!/bin/sh\n'), bytes]) },
    'bytes behind': { damage: (bytes) => Buffer.concat([bytes, Buffer.from('\n')]) },
    'an end record hidden in the comment': { zip: { comment: 'PK\x05\x06'.padEnd(22, '\0') } },
    'one part of a split ZIP': byteFromEnd(18, 1),
    'two counts of entries': byteFromEnd(14, 1),
    'a ZIP64 end record that disagrees': { ...byteFromEnd(10, 1), form: { zip64: true } },
    'a count that hides an entry': { ...adding({ name: 'hidden' }), zip: { count: 2 } },
    'a count past the directory': { zip: { count: 3 } },
    'an unlisted entry last': adding({ name: 'hidden', unlisted: true }),
    'an unlisted entry first': { edit: (entries) => [{ name: 'hidden', unlisted: true }, ...entries] },
    'a gap': file({ gap: Buffer.from('x') }),
    'a gap after a descriptor': file({ descriptor: 16, gap: Buffer.alloc(4) }),
    'an overlap': change(0, { stated: { size: 450, compressedSize: 450 } }),
    'two entries in one place': file({ start: 0 }),
    'an entry past the end': file({ start: 2 ** 31 }),
    'another local name': file({ local: { name: 'payload/evil.md' } }),
    'another local method': file({ local: { method: 8 } }),
    'other local flags': file({ local: { flags: 0 } }),
    'another local time': file({ local: { time: 1 } }),
    'another local CRC': file({ local: { crc: 1 } }),
    'a local size of zero with no descriptor': file({ local: { size: 0 } }),
    'another local ZIP64 size': file({ zip64: true, local: { compressedSize: 1 } }),
    'a local size that is neither zero nor right': file({ descriptor: 16, local: { size: 1 } }),
    'a descriptor with another size': file({ descriptor: 24, trailing: { size: 1 } }),
    'a descriptor with another CRC': file({ descriptor: 12, trailing: { crc: 1 } }),
    'a Unicode Path field with another name': file({ stated: { extra: unicodePath('x') }, local: { extra: fields() } }),
    'a local Unicode Path field with another name': file({ local: { extra: unicodePath('x') } }),
    'an extra field longer than its room': file({ stated: { extra: fields([2, 9], [2, 99]) } }),
    'an unknown method': file({ stated: { method: 12 } }),
    'a stored entry with two sizes': file({ stated: { size: 1 } }),
    'a file marked as a folder': file({ mode: 0o40755 }),
    'a wrong CRC': file({ stated: { crc: 1 } }),
    'a wrong CRC on a large file': largeFile({ stated: { crc: 1 } }),
    'a wrong CRC on the manifest': change(0, { stated: { crc: 1 } }),
    'data that is not deflate': file({ deflate: true, body: Buffer.from([0xff, 0xff]) }),
    'a large deflate stream cut short': largeFile({ deflate: true, body: deflateRawSync(LARGE).subarray(0, -9) }),
    'bytes after a deflate stream': file({
      deflate: true,
      body: Buffer.concat([deflateRawSync(PLAN), fields([1, 0])]),
    }),
    'bytes after a large deflate stream': largeFile({
      deflate: true,
      body: Buffer.concat([deflateRawSync(LARGE), LARGE]),
    }),
    'data hidden in a folder entry': adding({ name: 'payload/', data: 'x', deflate: true, stated: { size: 0 } }),
  },
  'encrypted-entry': {
    'a password': file({ stated: { flags: 0x801 } }),
    'strong encryption': file({ stated: { flags: 0x841 } }),
  },
  'special-entry': { 'a symbolic link': file({ mode: 0o120777 }), 'a device': file({ mode: 0o20644 }) },
  'unsafe-path': {
    'a parent part': named('../../escaped'),
    'a dot part': named('a/./b'),
    'an empty part': named('a//b'),
    'a backslash': named('..\\escaped'),
    'an escape character': named('a\x1b[2J'),
    'a C1 control character': named('a\x9b'),
    'an absolute entry': adding({ name: '/escaped' }),
    'a name that is not UTF-8': file({ name: Buffer.from('payload/caf\xe9', 'latin1') }),
    'a parent part in the manifest alone': declaring({ path: '../plan.md' }),
    'half a surrogate pair': declaring({ path: '\ud800' }),
    'a parent part in a removal': { fields: { removed: [{ ...record, path: '../escaped' }] } },
    'a parent part in a folder': { fields: { folders: ['../escaped'] } },
  },
  'duplicate-name': {
    'two manifests': adding({ name: 'manifest.json', data: '{}' }),
    'names that differ in case': named('Read.md', 'read.md'),
    'names that differ in normal form': named('보고서', '보고서'.normalize('NFD')),
    'names that are equal once fully folded': named('straße', 'STRASSE'),
    'parents that differ in case': named('Docs/a', 'docs/b'),
    'a file that is also a parent': named('a/b', 'a'),
    'a file that is also a declared folder': { fields: { folders: ['plan.md'] } },
    'a file declared twice': { fields: { files: [record, record] } },
  },
  'manifest-missing': {
    'no entries': { edit: () => [] },
    'a manifest inside a folder': change(0, { name: 'envelope/manifest.json' }),
  },
  'manifest-invalid': {
    'text that is not JSON': manifestText('{oops'),
    'bytes that are not UTF-8': manifestText(Buffer.from('{"a":"\xff"}', 'latin1')),
    'a list': manifestText('[]'),
    'a key given twice': rewritten('{', '{"files":[],'),
    'no protocol': { fields: { protocol: undefined } },
    'a negative size': declaring({ size: -1 }),
    'a short digest': declaring({ sha256: 'abc' }),
    'a day that does not exist': { fields: { createdAt: '2026-02-30T00:00:00Z' } },
    'a long list of wrong items': { fields: { omitted: Array<object>(700_000).fill({}) } },
    'a hello with no nonce': { files: {}, fields: { kind: 'hello' } },
    'a hello with a short nonce': { files: {}, fields: { kind: 'hello', nonce: '00' } },
    'a hello with files': { fields: { kind: 'hello', nonce: sha256Of('') } },
    'a path both sent and removed': { fields: { removed: [record] } },
    'null in a required field': { fields: { createdAt: null } },
    'an ack of nothing': { files: {}, fields: { kind: 'ack' } },
  },
  'unsupported-version': {
    'another protocol': { fields: { protocol: 'parcel' } },
    'a later schema with another shape': { fields: { schemaVersion: 2, files: 'elsewhere' } },
    'an unknown kind': { fields: { kind: 'invoice' } },
  },
  'name-mismatch': {
    'another ID': { tamper: { transferId: randomUUID() } },
    'another sender': { tamper: { sender: { name: 'claude', node: 'desk' } } },
    'another recipient': { tamper: { recipient: { name: 'claude', node: 'server' } } },
  },
  'bad-signature': {
    'a field changed after signing': { key, tamper: { note: 'other' } },
    'an unknown field added after signing': { key, tamper: { 'x-extra': 1 } },
    'a number with no canonical form': { key, ...rewritten('{', '{"x":1e999,') },
    'a key that is no key': { tamper: { signature: { algorithm: 'ed25519', publicKey: '!', value: '' } } },
    'another key': { key, ...rewritten(publicKeyOf(key), publicKeyOf(generateKeyPairSync('ed25519').privateKey)) },
    'another algorithm': { key, ...rewritten('ed25519', 'none') },
  },
  'undeclared-entry': {
    'an extra file': adding({ name: 'payload/extra.sh', data: 'x' }),
    'a file outside the payload': adding({ name: 'README' }),
    'an extra folder': adding({ name: 'payload/extra/' }),
    'a folder entry with data': adding({ name: 'payload/', data: 'x' }),
    'a name in another case than declared': file({ name: 'payload/PLAN.md' }),
  },
  'missing-entry': { 'a declared file left out': { edit: (entries) => entries.slice(0, 1) } },
  'size-mismatch': {
    'another declared size': declaring({ size: 3 }),
    'data that inflates past its size': file({ data: Buffer.alloc(9_000_000), deflate: true, stated: { size: 7 } }),
    'data that inflates short of its size': file({ data: '#', deflate: true, stated: { size: 7 } }),
    'large data that inflates past its size': largeFile({
      data: Buffer.alloc(9_000_000),
      deflate: true,
      stated: { size: LARGE.length },
    }),
  },
  'hash-mismatch': {
    'changed bytes': file({ data: '# Plot\n' }),
    'changed bytes that also fail the CRC': file({ body: Buffer.from('# Plot\n') }),
    'changed bytes in a large file': largeFile({ data: Buffer.alloc(LARGE.length) }),
  },
  'too-large': {
    'a size past exact integers': declaring({ size: 2 ** 63 }),
    'a declared terabyte': declaring({ size: 2 ** 40 }),
    'a note past 64 KiB in bytes': { fields: { note: '가'.repeat(22_000) } },
    'a path past 1,024 bytes': named(`${'a/'.repeat(512)}a`),
    'a name past 255 bytes': named('가'.repeat(86)),
    'a manifest past 32 MiB': change(0, { deflate: true, stated: { size: 2 ** 25 + 1 } }),
    '100,001 declared files': { fields: { files: Array<number>(100_001).fill(0) } },
    'a million entries': { zip: { count: 1_000_000 } },
    'a great many implied folders': { fields: { folders: numbered(2100).map((top) => top + '/a'.repeat(99)) } },
    'JSON with too many keys': manifestText(
      `{${numbered(800_000)
        .map((key) => `"${key}":0`)
        .join()}}`,
    ),
    'JSON nested too deep': manifestText('['.repeat(100_000)),
    'JSON that would fill the memory': manifestText(`[${'{},'.repeat(2_000_000)}0]`),
  },
};

describe.each(Object.entries(FAULTS))('%s', (reason, faults) => {
  test.each(Object.entries(faults))('refuses %s', async (_fault, { damage = (bytes: Buffer) => bytes, ...recipe }) => {
    const { name, bytes } = buildEnvelope(recipe);
    const damaged = damage(bytes);
    const { result, refusal, folder } = await receive({ name, bytes: damaged });
    expect(refusal).toMatchObject({ reason });
    expect(refusal?.detail).toMatch(/^\P{Cc}{20,700}\.$/u);
    expect(result).toMatchObject({ sha256: sha256Of(damaged), size: damaged.length });
    expect(readdirSync(folder)).toEqual([name]);
  });
});

test('a refusal names the file, with the expected and actual values', async () => {
  const { result } = await receive(buildEnvelope({ key, ...file({ data: '# Plot\n' }) }));
  expect(result).toMatchObject({
    refusal: { path: 'plan.md', expected: sha256Of(PLAN), actual: sha256Of('# Plot\n') },
    manifest: { files: [record] },
    signer: publicKeyOf(key),
  });
});

test.each<[string, Fault, RegExp]>([
  ["PowerShell's backslashes", file({ name: 'payload\\plan.md' }), /Compress-Archive.*tar -a -cf/],
  ["PowerShell's UTF-16", manifestText(Buffer.from('\ufeff{}', 'utf16le')), /-Encoding utf8/],
  ["Finder's extra files", adding({ name: '__MACOSX/payload/._plan.md' }), /Finder.*zip -r/],
  ["bsdtar's dots", adding({ name: './' }), /starts with "\.\/".*manifest\.json payload/],
  ["bsdtar's padding", { damage: (bytes) => Buffer.concat([bytes], 10_240) }, /padded with zeros.*tar -a -cf/],
  ["Explorer's Deflate64", file({ stated: { method: 9 } }), /Deflate64.*tar -a -cf/],
  ['a zipped folder', change(0, { name: 'out/manifest.json' }), /not the folder itself/],
  ['a file outside payload/', file({ name: 'plan.md' }), /belong under payload\//],
  ['decomposed names', { ...named('글'), ...file({ name: 'payload/글'.normalize('NFD') }) }, /composed another way/],
  ['a trailing comma', manifestText('{\n  "a": 1,\n}'), /line 3, column 1,/],
  [
    "Python's True",
    manifestText('{\n  "protocol": "waybill",\n  "automatic": True,\n  "files": []\n}'),
    /line 3, column 16,/,
  ],
  ['a stray first character', manifestText('x{"protocol": "waybill", "files": []}'), /line 1, column 1,/],
  ['a manifest cut short', manifestText('{\n"files": ['), /line 2, column 11,/],
])(
  'the refusal of %s says what to change',
  async (_habit, { damage = (bytes: Buffer) => bytes, ...recipe }, advice) => {
    const { name, bytes } = buildEnvelope(recipe);
    expect((await receive({ name, bytes: damage(bytes) })).refusal?.detail).toMatch(advice);
  },
);
