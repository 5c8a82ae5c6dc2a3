import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { appendFileSync, closeSync, openSync, readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Refused } from '../envelope/refusal';
import { buildEnvelope, sha256Of } from '../envelope/testing/build';
import { mutate, seededRandom } from '../envelope/testing/mutate';
import { type Files, folderWith } from '../envelope/testing/scratch';
import { type Exchanged, KnownChunks } from './chunk-index';
import { Chunker } from './chunks';
import { encodeStream } from './encode';
import { expandStream } from './expand';
import { checkStream } from './format';
import { buildStream, compressSteps, literalStep, noise, prose, referenceStep } from './testing/streams';

const MiB = 2 ** 20;
const { privateKey: key } = generateKeyPairSync('ed25519');

type Encoded = Exchanged & { stream: Buffer };

/** With `pieces`, the envelope's file grows by these many bytes at a time while it is encoded. */
async function encode(bytes: Buffer, earlier: Encoded[] = [], { pieces = [0], transferId = randomUUID() } = {}) {
  const dir = folderWith({ envelope: '' });
  const envelope = path.join(dir, 'envelope');
  const file = path.join(dir, 'index');
  const fd = openSync(envelope, 'r');
  const out = openSync(path.join(dir, 'stream'), 'wx');
  const known = new KnownChunks(earlier);
  let written = 0;
  let isWhole = false;
  const encoding = {
    envelope: { fd, isWhole: () => isWhole },
    unpackedBytes: bytes.length,
    fileCount: 1,
    known,
    out,
    indexFile: file,
  };
  const encoded = encodeStream(encoding);
  for (const piece of pieces.filter(Boolean)) {
    appendFileSync(envelope, bytes.subarray(written, (written += piece)));
    await sleep(5);
  }
  appendFileSync(envelope, bytes.subarray(written));
  isWhole = true;
  (await encoded)({ transferId, envelopeSha256: sha256Of(bytes), envelopeBytes: bytes.length }, key);
  known.close();
  [fd, out].forEach((one) => closeSync(one));
  return {
    transferId,
    envelopeFile: envelope,
    indexFile: file,
    stream: readFileSync(path.join(dir, 'stream')),
  } satisfies Encoded;
}

async function expand(stream: Buffer, kept: Encoded[] = []) {
  const dir = folderWith({ stream });
  const file = path.join(dir, 'envelope');
  const locate = (id: string) => kept.find(({ transferId }) => transferId === id)?.envelopeFile;
  const written = () => statSync(file, { throwIfNoEntry: false })?.size ?? 0;
  try {
    const { missing } = await expandStream(await checkStream(path.join(dir, 'stream')), { file, locate });
    return missing.length > 0 ? { missing } : { sha256: sha256Of(readFileSync(file)) };
  } catch (error) {
    if (error instanceof Refused) return { refused: error.refusal.detail, written: written() };
    throw error;
  }
}

const zipOf = (files: Files) => buildEnvelope({ files }).bytes;

/** Parts that recur between the envelopes of a run, among them what the chunker treats specially. */
const part = fc.oneof(
  fc.tuple(fc.nat(60_000), fc.nat(3)).map(([bytes, seed]) => noise(bytes, seed)),
  fc.tuple(fc.nat(60_000), fc.nat(3)).map(([bytes, seed]) => prose(bytes, seed)),
  fc.nat(40_000).map((bytes) => Buffer.alloc(bytes)),
  fc.uint8Array({ maxLength: 40 }).map((rest) => Buffer.concat([Buffer.from('PK\x03\x04'), rest])),
);
const anyBytes = fc.array(part, { maxLength: 6 }).map((parts) => Buffer.concat(parts));

describe('a stream', () => {
  test('expands to its envelope, whatever was exchanged before', async () => {
    const property = fc.asyncProperty(fc.array(anyBytes, { minLength: 1, maxLength: 4 }), async (envelopes) => {
      const earlier: Encoded[] = [];
      for (const bytes of envelopes) {
        const encoded = await encode(bytes, earlier);
        expect(await expand(encoded.stream, earlier)).toEqual({ sha256: sha256Of(bytes) });
        earlier.unshift(encoded);
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 40 });
  });

  test('has the same bytes however the envelope grew while it was encoded', async () => {
    const pieces = fc.array(fc.nat(90_000), { maxLength: 4 });
    const property = fc.asyncProperty(anyBytes, anyBytes, pieces, async (before, bytes, pieces) => {
      const earlier = [await encode(before)];
      const { stream, transferId } = await encode(bytes, earlier);
      expect(sha256Of((await encode(bytes, earlier, { pieces, transferId })).stream)).toBe(sha256Of(stream));
    });
    await fc.assert(property, { seed: 2, numRuns: 20 });
  });

  test('is cut the same deep in a large file, wherever the windows end', () => {
    const bytes = Buffer.concat([noise(MiB), prose(MiB / 2), Buffer.from('PK\x03\x04'), noise(MiB / 2, 1)]);
    const lengthsWith = (windowBytes: number) => {
      const chunker = new Chunker(2 ** 30);
      const lengths: number[] = [];
      for (let at = 0; at < bytes.length;) {
        const isLast = at + windowBytes >= bytes.length;
        for (const chunk of chunker.cut(bytes.subarray(at, at + windowBytes), isLast)) {
          lengths.push(chunk.bytes.length);
          at += chunk.bytes.length;
        }
      }
      return lengths;
    };
    expect(Math.max(...lengthsWith(Infinity))).toBeGreaterThan(64 * 1024);
    for (const windowBytes of [262_148, 300_001, MiB]) expect(lengthsWith(windowBytes)).toEqual(lengthsWith(Infinity));
  });

  test('carries only what is near an insertion, a deletion and an edit', async () => {
    const before = noise(2 * MiB);
    const after = Buffer.concat([
      before.subarray(0, 5e5),
      noise(7, 1),
      before.subarray(5e5, 1e6),
      before.subarray(11e5),
    ]);
    after.writeUInt8(after.readUInt8(15e5) ^ 1, 15e5);
    const earlier = [await encode(before)];
    const { stream } = await encode(after, earlier);
    expect(stream.length).toBeLessThan(30_000);
    expect(await expand(stream, earlier)).toEqual({ sha256: sha256Of(after) });
  });

  test('carries only the bytes that were edited in place, or their chunks if the earlier envelope is gone', async () => {
    const before = noise(2 * MiB);
    const after = Buffer.from(before);
    for (let edit = 1; edit <= 50; edit++) noise(100, edit).copy(after, edit * 40_000);
    const first = await encode(before);
    const kept = await encode(after, [first]);
    const gone = await encode(after, [{ ...first, envelopeFile: `${first.envelopeFile}.gone` }]);
    expect(kept.stream.length).toBeLessThan(8000);
    expect(gone.stream.length).toBeLessThan(400_000);
    for (const { stream } of [kept, gone]) expect(await expand(stream, [first])).toEqual({ sha256: sha256Of(after) });
  });

  test('stays within the limit on steps where edits are too dense to refer around', async () => {
    const before = noise(5 * MiB);
    const after = Buffer.from(before);
    for (let at = 100_000; at < after.length; at += 34) after.writeUInt8(after.readUInt8(at) ^ 1, at);
    const earlier = [await encode(before)];
    const { stream } = await encode(after, earlier);
    expect(stream.length).toBeLessThan(2 * MiB);
    expect(await expand(stream, earlier)).toEqual({ sha256: sha256Of(after) });
  });

  test('carries none of the small files that only moved', async () => {
    const filesIn = (folder: string) =>
      Object.fromEntries(Array.from({ length: 100 }, (_, n) => [`${folder}/${n}.bin`, noise(500 + 50 * n, n)]));
    const earlier = [await encode(zipOf(filesIn('old')))];
    const moved = zipOf(filesIn('somewhere/else'));
    expect(moved.length).toBeGreaterThan(300_000);
    expect((await encode(moved, earlier)).stream.length).toBeLessThan(15_000);
  });

  test('finds its way through an index too long for the table', async () => {
    // Each header is a chunk, so these make 80,000 of them.
    const header = (n: number) => Buffer.concat([Buffer.from('PK\x03\x04'), noise(22, n % 500), Buffer.alloc(4)]);
    const headers = Array.from({ length: 500 }, (_, n) => header(n));
    const tail = noise(MiB, 'tail');
    const earlier = [await encode(Buffer.concat([...Array<Buffer[]>(160).fill(headers).flat(), tail]))];
    const bytes = tail.subarray(1000);
    const { stream } = await encode(bytes, earlier);
    expect(stream.length).toBeLessThan(30_000);
    expect(await expand(stream, earlier)).toEqual({ sha256: sha256Of(bytes) });
  });

  test('does not depend on an earlier envelope for the sake of a few bytes', async () => {
    const earlier = [await encode(zipOf({ 'tiny.txt': 'the same' }))];
    const bytes = zipOf({ 'tiny.txt': 'the same', 'new.bin': noise(MiB) });
    expect(await expand((await encode(bytes, earlier)).stream, [])).toEqual({ sha256: sha256Of(bytes) });
  });
});

describe('a reference', () => {
  const bytes = noise(100_000);

  test.each([
    ['is gone', undefined],
    ['is cut short', (file: string) => truncateSync(file, 50_000)],
    ['has other bytes', (file: string) => writeFileSync(file, noise(100_000, 1))],
  ])('is reported as missing if its envelope %s', async (_, damage) => {
    const first = await encode(bytes);
    const { stream } = await encode(bytes, [first]);
    damage?.(first.envelopeFile);
    expect(await expand(stream, damage ? [first] : [])).toEqual({ missing: [first.transferId] });
  });

  test('from a damaged index never gives a wrong envelope', async () => {
    const random = seededRandom(3);
    const first = await encode(bytes);
    const index = readFileSync(first.indexFile);
    for (let run = 0; run < 40; run++) {
      writeFileSync(first.indexFile, mutate(index, random));
      const outcome = await expand((await encode(bytes, [first])).stream, [first]);
      expect([{ sha256: sha256Of(bytes) }, { missing: [first.transferId] }]).toContainEqual(outcome);
    }
  });
});

describe('a bad stream', () => {
  const envelope = prose(5000);
  const signed = { envelope, key, transferId: randomUUID() };

  test('is refused with nothing expanded, whatever the damage', async () => {
    const random = seededRandom(4);
    const { stream } = await encode(envelope);
    for (let run = 0; run < 400; run++)
      expect(await expand(mutate(stream, random))).toEqual({ refused: expect.any(String) as string, written: 0 });
  });

  test('never gives another envelope than its trailer states, also if its signer damaged it', async () => {
    const random = seededRandom(5);
    const first = await encode(envelope);
    const steps = Buffer.concat([referenceStep(0, 0, 4990), literalStep(envelope.subarray(4990))]);
    for (let run = 0; run < 300; run++) {
      const compressed = run % 2 ? compressSteps(mutate(steps, random)) : mutate(compressSteps(steps), random);
      const outcome = await expand(buildStream(compressed, { ...signed, references: [first.transferId] }), [first]);
      expect([undefined, sha256Of(envelope)]).toContain(outcome.sha256);
      expect(outcome.written ?? 0).toBeLessThanOrEqual(envelope.length);
    }
  });

  test('of one-byte steps is refused long before its stated size', async () => {
    const zeros = Buffer.alloc(2 * MiB);
    const step = literalStep(Buffer.alloc(1));
    const steps = compressSteps(Buffer.alloc(zeros.length * step.length, step));
    const { refused, written } = await expand(buildStream(steps, { ...signed, envelope: zeros }));
    expect(refused).toContain('too many steps');
    expect(written).toBeLessThan(300_000);
  });

  test.each([
    ['a long literal', 'more than', () => literalStep(Buffer.alloc(16 * MiB), 2 ** 32 - 1)],
    ['a long reference', 'more than', () => referenceStep(0, 0, 2 ** 32 - 1)],
    ['endless references', 'more than', () => Buffer.alloc(11 * MiB, referenceStep(0, 0, 100))],
    ['endless empty steps', 'empty step', () => Buffer.alloc(16 * MiB)],
    ['a reference that the trailer lacks', 'does not name', () => referenceStep(1, 0, 100)],
    ['too few bytes', 'less than', () => literalStep(envelope.subarray(1))],
  ])('with %s is stopped within its stated size', async (_, fault, steps) => {
    const first = await encode(envelope);
    const stream = buildStream(compressSteps(steps()), { ...signed, references: [first.transferId] });
    const { refused, written } = await expand(stream, [first]);
    expect(refused).toContain(fault);
    expect(written).toBeLessThanOrEqual(envelope.length);
  });
});
