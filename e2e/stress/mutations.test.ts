import { generateKeyPairSync } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { expandStream } from '../../src/core/compact/expand';
import { checkStream } from '../../src/core/compact/format';
import { buildStream, compressSteps, literalStep, referenceStep } from '../../src/core/compact/testing/streams';
import { parseEnvelopeName } from '../../src/core/envelope/name';
import { Refused } from '../../src/core/envelope/refusal';
import { buildEnvelope, type Recipe } from '../../src/core/envelope/testing/build';
import { mutate } from '../../src/core/envelope/testing/mutate';
import { buildZip, type RawEntry } from '../../src/core/envelope/testing/raw-zip';
import { digests, digestsIn, folderWith } from '../../src/core/envelope/testing/scratch';
import { verifyEnvelope } from '../../src/core/envelope/verify';
import { type Dice, dice, report, sizeOf, tally } from './support/plan';

const FILES = { 'plan.md': '# Plan\n'.repeat(40), 'a/b/사진.bin': Buffer.alloc(300, 'xyz'), 'a/empty': '' };
const FORMS: Recipe[] = [
  {},
  { form: { deflate: true }, key: generateKeyPairSync('ed25519').privateKey },
  { form: { deflate: true, descriptor: 16 } },
  { form: { zip64: true, descriptor: 24 } },
];
const PATH_PARTS = ['..', '..', '..', '.', '', 'a', 'A', 'plan.md', '..\\..', 'C:', '\0', '.. '];

/** Damage to the bytes mostly stops at the ZIP's own checks, so the other two kinds come in a sound ZIP. */
function createMutator({ random, below, pick }: Dice) {
  const fields = { transferId: '019b76da-a800-7c3e-9f41-5d2a8e6b0c17', createdAt: '2026-12-31T09:00:00.000Z' };
  const originals = FORMS.map((recipe) => {
    let entries: RawEntry[] = [];
    return { ...buildEnvelope({ ...recipe, fields, files: FILES, edit: (all) => (entries = all) }), entries };
  });
  return () => {
    const { name, bytes, entries } = pick(originals);
    const kind = below(10);
    if (kind < 6) return { name, files: FILES, bytes: mutate(bytes, random) };
    if (kind < 9) {
      const victim = pick([entries[0], pick(entries.slice(1, 3))]);
      const data = mutate(Buffer.from(victim?.data ?? ''), random);
      return { name, bytes: buildZip(entries.map((entry) => (entry === victim ? { ...entry, data } : entry))) };
    }
    const files = { ...FILES, [Array.from({ length: 1 + below(4) }, () => pick(PATH_PARTS)).join('/')]: 'out' };
    return { ...buildEnvelope({ files, fields }), files };
  };
}

test('no mutated envelope makes the verifier throw, hang, admit other bytes or write outside staging', async () => {
  const next = createMutator(dice());
  // Deeper than any of the paths can climb.
  const sandbox = folderWith({ '1/2/3/4/5/6/7/8/staging/envelope.zip': '' });
  const untouched = readdirSync(sandbox, { recursive: true });
  const staging = path.join(sandbox, '1/2/3/4/5/6/7/8/staging');
  const file = path.join(staging, 'envelope.zip');
  const unpackTo = path.join(staging, 'payload');
  const outcomes: string[] = [];
  let slowestMs = 0;

  for (let count = 1; count <= sizeOf('mutations'); count++) {
    const { name, bytes, files = FILES } = next();
    writeFileSync(file, bytes);
    const started = performance.now();
    const result = await verifyEnvelope(file, { name: parseEnvelopeName(name), maxUnpackedBytes: 2 ** 36, unpackTo });
    slowestMs = Math.max(slowestMs, Math.round(performance.now() - started));
    outcomes.push(result.ok ? 'admitted' : result.refusal.reason);
    if (result.ok) {
      expect(digestsIn(unpackTo), `mutation ${count}`).toEqual(digests(files));
      rmSync(unpackTo, { recursive: true });
    }
    expect(readdirSync(staging), `mutation ${count}`).toEqual(['envelope.zip']);
  }
  expect(readdirSync(sandbox, { recursive: true })).toEqual(untouched);
  report('Mutations', { ...tally(outcomes), slowestMs });
});

test('no mutated stream makes the expander throw, hang, or give other bytes or more than were signed for', async () => {
  const { random, below } = dice();
  const key = generateKeyPairSync('ed25519').privateKey;
  const { transferId, bytes: envelope } = buildEnvelope({ files: FILES, key });
  const dir = folderWith({ earlier: envelope });
  const file = path.join(dir, 'envelope.zip');
  const steps = Buffer.concat([
    literalStep(envelope.subarray(0, 40)),
    referenceStep(0, 40, 500),
    literalStep(envelope.subarray(540, 560)),
    referenceStep(0, 560, envelope.length - 560),
  ]);
  const compressed = compressSteps(steps);
  const signed = (body: Buffer) => buildStream(body, { envelope, key, transferId, references: [transferId] });
  // Damage on the way stops at the trailer, so the other two kinds are signed after it.
  const kinds = [
    () => mutate(signed(compressed), random),
    () => signed(mutate(compressed, random)),
    () => signed(compressSteps(mutate(steps, random))),
  ];
  const outcomes: string[] = [];

  for (let count = 1; count <= sizeOf('mutations') / 2; count++) {
    const kind = below(kinds.length);
    writeFileSync(path.join(dir, 'stream'), kinds[kind]?.() ?? '');
    const outcome = await checkStream(path.join(dir, 'stream'))
      .then((stream) => expandStream(stream, { file, locate: () => path.join(dir, 'earlier') }))
      .then(({ missing }) => (missing.length > 0 ? 'asked again' : 'expanded'))
      .catch((error: unknown) => {
        if (error instanceof Refused) return 'refused';
        throw error;
      });
    const written = existsSync(file) ? readFileSync(file) : undefined;
    if (kind === 0) expect([outcome, written], `mutation ${count}`).toEqual(['refused', undefined]);
    if (outcome === 'expanded') expect(written, `mutation ${count}`).toEqual(envelope);
    expect(written?.length ?? 0, `mutation ${count}`).toBeLessThanOrEqual(envelope.length);
    outcomes.push(outcome);
    rmSync(file, { force: true });
  }
  report('Mutated streams', tally(outcomes));
});
