import { spawnSync } from 'node:child_process';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { constants, createBrotliCompress, deflateRawSync } from 'node:zlib';
import { describe, expect, onTestFinished, test } from 'vitest';
import type { Output } from '../../src/core/api';
import { buildStream, literalStep, referenceStep } from '../../src/core/compact/testing/streams';
import { LIMITS } from '../../src/core/envelope/refusal';
import { buildEnvelope, type Recipe, sha256Of } from '../../src/core/envelope/testing/build';
import { keyFileOf } from '../../src/core/settings/places';
import { loadKey } from '../../src/core/settings/trust';
import { available } from '../support/needs';
import { CLI, must, openSide, type Side } from '../support/waybill';
import { leftovers } from './support/audit';
import { report } from './support/plan';
import { attachProbe, readJournal } from './support/probe';
import { folderPeers } from './support/sides';

const CAP_BYTES = 512 * 2 ** 20;

/** Well under the cap, which a process that finished has kept to by definition. */
const MOST_MIB = 256;

const past = (limit: keyof typeof LIMITS) => LIMITS[limit].most + 1;
const times = <T>(length: number, make: (n: number) => T) => Array.from({ length }, (_, n) => make(n));
const adding = (names: string[]): Recipe => ({ edit: (entries) => [...entries, ...names.map((name) => ({ name }))] });
const declaring = (size: number) => ({ files: [{ path: 'plan.md', size, sha256: sha256Of('') }] });

/** Each really holds too much, except `entries`, where the count in the end record is all that is read. */
const OVER: Record<keyof typeof LIMITS, () => Recipe> = {
  files: () => ({ files: Object.fromEntries(times(past('files'), (n) => [`${n}`, ''])) }),
  folders: () => ({ fields: { folders: times(past('folders'), (n) => `${n}`) } }),
  entries: () => ({ zip: { count: past('entries') } }),
  directory: () => adding(times(1100, (n) => `${n}`.padEnd(2 ** 16 - 1, 'x'))),
  manifest: () => ({ form: { deflate: true }, fields: { padding: ' '.repeat(past('manifest')) } }),
  values: () => ({ form: { deflate: true }, fields: { padding: Array<object>(10_000_000).fill({}) } }),
  depth: () => ({ fields: { padding: JSON.parse('['.repeat(1000) + ']'.repeat(1000)) as unknown } }),
  note: () => ({ fields: { note: 'x'.repeat(past('note')) } }),
  path: () => ({ files: { [`${'a/'.repeat(512)}a`]: '' } }),
  part: () => ({ files: { ['a'.repeat(past('part'))]: '' } }),
};

/** A gibibyte of zeros in a megabyte, from blocks that don't end the stream, under a header that says `size`. */
function bomb(size: number): Recipe {
  const block = deflateRawSync(Buffer.alloc(2 ** 20), { finishFlush: constants.Z_FULL_FLUSH });
  const body = Buffer.concat([...times(1024, () => block), deflateRawSync('')]);
  const edit: Recipe['edit'] = (entries) =>
    entries.map((entry, n) => (n ? { ...entry, deflate: true, body, stated: { size } } : entry));
  return { fields: declaring(size), edit, form: { zip64: true } };
}

const CASES: [string, () => Recipe, string, string][] = [
  ...Object.entries(OVER).map(([limit, recipe]): (typeof CASES)[number] => [
    limit,
    recipe,
    'too-large',
    LIMITS[limit as keyof typeof LIMITS].of,
  ]),
  ['unpacked size', () => bomb(2 ** 36 + 1), 'too-large', ''],
  ['declared size', () => bomb(2 ** 24), 'size-mismatch', ''],
];

/** `start` and then 256 MiB of `step`, in a few kilobytes, under Brotli's largest window. */
function streamBomb(step: Buffer, start: Buffer = Buffer.alloc(0)): Promise<Buffer> {
  const block = Buffer.alloc(step.length * Math.ceil(2 ** 20 / step.length), step);
  const params = { [constants.BROTLI_PARAM_QUALITY]: 2, [constants.BROTLI_PARAM_LGWIN]: 24 };
  return buffer(Readable.from([start, ...times(256, () => block)]).pipe(createBrotliCompress({ params })));
}

const zeros = () => streamBomb(Buffer.alloc(1), literalStep(Buffer.alloc(0), 2 ** 32 - 1));

const STREAM_BOMBS: [string, () => Promise<Buffer>, number, string, string][] = [
  ['a stated size past the limit', zeros, 2 ** 37, 'too-large', 'would expand to'],
  ['more literals than it states', zeros, 2 ** 24, 'malformed-zip', 'more than its trailer'],
  ['more references than it states', () => streamBomb(referenceStep(0, 0, 500)), 2 ** 24, 'malformed-zip', 'more than'],
  ['steps that give nothing', () => streamBomb(Buffer.alloc(1)), 2 ** 24, 'malformed-zip', 'empty step'],
];

/** The kernel refuses a process any more heap or private mappings than this. */
const capped = (args: string[], env?: NodeJS.ProcessEnv) =>
  spawnSync('prlimit', [`--data=${CAP_BYTES}`, process.execPath, ...args], { env, encoding: 'utf8' });

function expectRefusal(hermes: Side, limit: string, reason: string, words: string): void {
  attachProbe(hermes);
  const started = performance.now();
  const { stdout, stderr } = capped([CLI, '--json', 'receive'], hermes.env);
  const ms = Math.round(performance.now() - started);
  expect(stderr).toBe('');
  const { quarantined } = JSON.parse(stdout) as Output<'receive'>;
  expect(quarantined).toMatchObject([{ reason, detail: expect.stringContaining(words) as string }]);
  expect(leftovers(hermes)).toEqual([]);
  const peakMiB = Math.round((readJournal(hermes).at(-1)?.peakKiB ?? Infinity) / 1024);
  expect(peakMiB).toBeLessThan(MOST_MIB);
  report(`Limit on ${limit}`, { ms, peakMiB });
}

describe.skipIf(!available('namespace'))('under a 512 MiB memory cap', () => {
  test('a program that wants more is stopped', () => {
    expect(capped(['-e', `Buffer.alloc(${CAP_BYTES}, 1)`]).stderr).toContain('allocation failed');
  });

  test.for(CASES)('an envelope past the limit on %s is refused', async ([limit, recipe, reason, words]) => {
    const hermes = openSide('hermes');
    onTestFinished(hermes.close);
    await must(hermes, 'init', '--name', 'hermes', '--node', 'server', '--watch', hermes.downloads);
    await must(hermes, 'peer', 'add', 'codex', '--node', 'desk', '--folder', hermes.root);
    const { name, bytes } = buildEnvelope(recipe());
    hermes.write(`Downloads/${name}`, bytes);

    expectRefusal(hermes, limit, reason, words);
  });

  test.for(STREAM_BOMBS)('a compact stream with %s is refused', async ([what, make, envelopeBytes, reason, words]) => {
    const { codex, hermes } = await folderPeers();
    const { transferId: earlier } = await codex.json('send', codex.write('plan.md', 'x'.repeat(1000)));
    await must(hermes, 'receive');
    const { name, transferId, bytes: envelope } = buildEnvelope();
    const key = loadKey(keyFileOf(codex.home));
    const stream = buildStream(await make(), { envelope, envelopeBytes, key, transferId, references: [earlier] });
    hermes.write(`Downloads/${name.replace('.zip', '.00000000.wbz')}`, stream);
    expectRefusal(hermes, what, reason, words);
  });
});
