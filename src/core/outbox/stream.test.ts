import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { buildStream, compressSteps, literalStep, noise, prose, referenceStep } from '../compact/testing/streams';
import { buildEnvelope, sha256Of } from '../envelope/testing/build';
import { happened } from '../store/state';
import { notYet } from '../system/errors';
import { namesIn } from '../system/files';
import { addPeer, collectAll, pairedSides, type Side, startEngine } from '../testing/sides';

const stateOf = async (side: Side, id: string) => (await side.call('show', { id })).state;
const payloadOf = (side: Side, id: string) => readFileSync(path.join(side.home, 'inbox', id, 'payload', 'data'));
const quarantineOf = (side: Side) => namesIn(path.join(side.home, 'quarantine'));
const streamsOf = (side: Side) => namesIn(path.join(side.home, '.work', 'streams'));
const send = async (from: Side, to: Side, bytes: Buffer) =>
  (await from.call('send', { paths: [from.write('data', bytes)], to: to.name })).transferId;

/** Sends `bytes`, carries all that follows, and checks that it arrived. Gives each upload that it took. */
async function carry(from: Side, to: Side, bytes: Buffer) {
  const id = await send(from, to, bytes);
  const uploads: { name: string; size: number }[] = [];
  for (let letters = to.intercept(); letters.length > 0; letters = to.intercept()) {
    for (const { name, bytes } of letters) if (name.includes(id)) uploads.push({ name, size: bytes.length });
    to.land(...letters);
    expect((await to.receive()).problems).toEqual([]);
    expect((await from.receive()).problems).toEqual([]);
  }
  expect(await stateOf(from, id)).toBe('verified');
  expect(sha256Of(payloadOf(to, id))).toBe(sha256Of(bytes));
  expect([...quarantineOf(to), ...streamsOf(from)]).toEqual([]);
  return { id, uploads, wireBytes: uploads.reduce((sum, { size }) => sum + size, 0) };
}

const editPairing = (side: Side, edit: (pairing: { key?: string; announced?: unknown }) => void) =>
  side.engine.trust.update((draft) => draft.pairings.forEach(edit));

describe('what goes on the wire', () => {
  test('is a stream for text, and the receiver stores the very ZIP that the sender packed', async () => {
    const { codex, hermes } = await pairedSides();
    const id = await send(codex, hermes, prose(200_000));
    const packed = readFileSync(path.join(codex.home, 'outbox', id, 'envelope.zip'));
    expect(namesIn(hermes.downloads)).toEqual([expect.stringMatching(`^codex-to-hermes--${id}\\.[0-9a-f]{8}\\.wbz$`)]);
    await hermes.receive();
    expect(sha256Of(readFileSync(path.join(hermes.home, 'inbox', id, 'envelope.zip')))).toBe(sha256Of(packed));
    expect(namesIn(path.join(hermes.home, 'inbox', id)).sort()).toEqual([
      'envelope.zip',
      'events.jsonl',
      'manifest.json',
      'payload',
      'receipt.json',
    ]);
  });

  test('is the ZIP for a memo, for new random bytes, and for a peer that has not announced streams', async () => {
    const { codex, hermes } = await pairedSides();
    const isZip = { name: expect.stringMatching(/\.zip$/) as string };
    expect((await carry(codex, hermes, prose(2000))).uploads).toMatchObject([isZip]);
    expect((await carry(codex, hermes, noise(200_000))).uploads).toMatchObject([isZip]);
    await editPairing(codex, (pairing) => delete pairing.announced);
    const { uploads, wireBytes } = await carry(codex, hermes, prose(200_000));
    expect(uploads).toMatchObject([isZip]);
    expect(wireBytes).toBeLessThan(130_000);
  });

  test.each([prose, noise])('is little for a file that went before, with or without its envelope: %o', async (make) => {
    const { codex, hermes } = await pairedSides();
    const { id } = await carry(codex, hermes, make(300_000));
    rmSync(path.join(codex.home, 'outbox', id, 'envelope.zip'), { force: true });
    expect((await carry(codex, hermes, Buffer.concat([prose(9), make(300_000)]))).wireBytes).toBeLessThan(15_000);
  });

  test('is little for a file that comes back edited', async () => {
    const { codex, hermes } = await pairedSides();
    await carry(codex, hermes, noise(300_000));
    expect((await carry(hermes, codex, noise(300_000).fill(0, 150_000, 150_100))).wireBytes).toBeLessThan(6000);
  });

  test('refers to nothing once this side has stopped collecting acks, so that a prune there delays no more', async () => {
    const { codex, hermes } = await pairedSides();
    await hermes.call('delete', { id: (await carry(codex, hermes, prose(100_000))).id });
    await send(codex, hermes, prose(100_000));
    vi.setSystemTime(Date.now() + 3_600_000);
    onTestFinished(() => void vi.useRealTimers());
    const id = await send(codex, hermes, prose(100_000));
    expect((await hermes.receive()).received).toMatchObject([{ transferId: id }]);
  });

  test('refers to nothing that the peer has yet to verify', async () => {
    const { codex, hermes } = await pairedSides();
    await send(codex, hermes, prose(100_000));
    hermes.intercept();
    expect((await carry(codex, hermes, prose(100_000))).uploads).toHaveLength(1);
  });
});

describe('a stream that cannot be expanded', () => {
  test('for a deleted reference costs one more upload, under a new name, and only once', async () => {
    const { codex, hermes } = await pairedSides();
    const first = await carry(codex, hermes, prose(100_000));
    await hermes.call('delete', { id: first.id });
    const { id, uploads } = await carry(codex, hermes, prose(100_000));
    expect(new Set(uploads.map(({ name }) => name)).size).toBe(2);
    expect(readFileSync(path.join(codex.home, 'outbox', id, 'events.jsonl'), 'utf8')).not.toContain('rejected');
    expect((await carry(codex, hermes, prose(100_000))).uploads).toHaveLength(1);
  });

  test('is asked for again also if the sender is away at first, but not once it is cancelled', async () => {
    const { codex, hermes } = await pairedSides();
    await hermes.call('delete', { id: (await carry(codex, hermes, prose(100_000))).id });
    await codex.receive();
    const wanted = await send(codex, hermes, prose(100_000));
    const cancelled = await send(codex, hermes, prose(100_000));
    await codex.call('cancel', { id: cancelled });
    renameSync(codex.downloads, `${codex.downloads}.away`);
    expect(await hermes.receive()).toMatchObject({ received: [], quarantined: [], problems: [] });
    renameSync(`${codex.downloads}.away`, codex.downloads);
    await collectAll(hermes, codex);
    expect([await stateOf(codex, wanted), await stateOf(codex, cancelled)]).toEqual(['verified', 'cancelled']);
    expect(existsSync(path.join(hermes.home, 'inbox', cancelled))).toBe(false);
  });

  test('for want of a pin is followed by the envelope itself', async () => {
    const { codex, hermes } = await pairedSides();
    await editPairing(hermes, (pairing) => delete pairing.key);
    const { uploads } = await carry(codex, hermes, prose(100_000));
    expect(uploads.map(({ name }) => path.extname(name))).toEqual(['.wbz', '.zip']);
  });

  test('from a removed peer waits in quarantine, and comes in once the two pair again', async () => {
    const { codex, hermes } = await pairedSides();
    await hermes.call('removePeer', { name: 'codex' });
    const id = await send(codex, hermes, prose(100_000));
    expect((await hermes.receive()).quarantined).toMatchObject([{ reason: 'unknown-sender' }]);
    await addPeer(hermes, codex);
    await collectAll(codex, hermes);
    expect(sha256Of(payloadOf(hermes, id))).toBe(sha256Of(prose(100_000)));
    expect(quarantineOf(hermes)).toEqual([]);
  });

  test('for damage is quarantined and reported, and `resend` delivers it', async () => {
    const { codex, hermes } = await pairedSides();
    const id = await send(codex, hermes, prose(100_000));
    hermes.land(...hermes.intercept().map(({ name, bytes }) => ({ name, bytes: bytes.subarray(0, -1) })));
    await collectAll(hermes, codex);
    expect(await stateOf(codex, id)).toBe('rejected');
    await expect(hermes.call('release', { id })).rejects.toThrow('it is cut short');
    await codex.call('resend', { id });
    await collectAll(hermes, codex);
    expect(await stateOf(codex, id)).toBe('verified');
  });

  test('past the size limit is refused by what it states, and the sender hears why', async () => {
    const { codex, hermes } = await pairedSides();
    const id = await send(codex, hermes, prose(100_000));
    const envelope = readFileSync(path.join(codex.home, 'outbox', id, 'envelope.zip'));
    const stated = { envelope, key: codex.engine.key(), transferId: id, envelopeBytes: 2 ** 40 };
    const bytes = buildStream(compressSteps(literalStep(envelope)), stated);
    hermes.land(...hermes.intercept().map(({ name }) => ({ name, bytes })));
    expect((await hermes.receive()).quarantined).toMatchObject([{ reason: 'too-large' }]);
    await expect(codex.call('wait', { id, for: 'verified', timeoutSeconds: 5 })).rejects.toThrow(': too-large');
  });

  test('is left alone while it is still being written', async () => {
    const { codex, hermes } = await pairedSides();
    await send(codex, hermes, prose(100_000));
    for (const { name, bytes } of hermes.intercept())
      writeFileSync(path.join(hermes.downloads, name), bytes.subarray(0, 20_000));
    expect(await hermes.receive()).toMatchObject({ pending: [expect.any(String)], quarantined: [] });
  });
});

describe('a reference', () => {
  /** Has codex send hermes a copy of the envelope `file`, as one reference to the transfer `target`. */
  async function referTo(codex: Side, hermes: Side, target: string, file: string, key = codex.engine.key()) {
    const inner = readFileSync(file);
    const { name, transferId, bytes: envelope } = buildEnvelope({ key, files: { data: inner } });
    const at = envelope.indexOf(inner);
    const steps = compressSteps(
      literalStep(envelope.subarray(0, at)),
      referenceStep(0, 0, inner.length),
      literalStep(envelope.subarray(at + inner.length)),
    );
    const bytes = buildStream(steps, { envelope, key, transferId, references: [target] });
    hermes.land({ name: name.replace('.zip', '.00000000.wbz'), bytes });
    await hermes.receive();
    return existsSync(path.join(hermes.home, 'inbox', transferId));
  }

  test('reaches only what was exchanged with the peer whose key signed it', async () => {
    const { codex, hermes } = await pairedSides();
    const claude = await startEngine('claude', 'laptop');
    await addPeer(claude, hermes);
    await addPeer(hermes, claude);
    await collectAll(claude, hermes);
    const reaches = (area: string, id: string, key?: ReturnType<Side['engine']['key']>) =>
      referTo(codex, hermes, id, path.join(hermes.home, area, id, 'envelope.zip'), key);

    const own = await carry(codex, hermes, prose(100));
    expect(await reaches('inbox', own.id)).toBe(true);
    expect(await reaches('outbox', await send(hermes, codex, prose(100)))).toBe(true);
    expect(await reaches('inbox', own.id, generateKeyPairSync('ed25519').privateKey)).toBe(false);
    expect(await reaches('inbox', (await carry(claude, hermes, prose(100))).id)).toBe(false);
    expect(await reaches('outbox', await send(hermes, claude, prose(100)))).toBe(false);
    renameSync(codex.downloads, `${codex.downloads}.away`);
    expect(await reaches('outbox', await send(hermes, codex, prose(100)))).toBe(false);
    expect(await referTo(codex, hermes, randomUUID(), path.join(hermes.home, 'inbox', own.id, 'envelope.zip'))).toBe(
      false,
    );
  });
});

describe('a cut upload', () => {
  test.each([
    ['is kept', () => undefined],
    ['was lost', (file: string) => rmSync(file)],
    ['was damaged', (file: string) => writeFileSync(file, readFileSync(file).fill(0, 100, 200))],
  ])('is offered again with the same name and bytes if its stream %s', async (_, meanwhile) => {
    const { codex, hermes } = await pairedSides();
    await carry(codex, hermes, prose(50_000));
    const offered: string[] = [];
    const { folder } = codex.engine.transports;
    codex.engine.transports.folder = {
      async route(address) {
        const route = await folder.route(address);
        return {
          deliver(upload) {
            offered.push(`${upload.name} ${sha256Of(readFileSync(upload.file))}`);
            return offered.length === 1 ? Promise.reject(notYet('peer-offline', 'Cut.')) : route.deliver(upload);
          },
        };
      },
    };
    const id = await send(codex, hermes, prose(100_000));
    expect(streamsOf(codex)).toHaveLength(1);
    for (const name of streamsOf(codex)) meanwhile(path.join(codex.home, '.work', 'streams', name));
    await collectAll(codex, hermes);
    expect(offered).toEqual([offered[0], offered[0]]);
    expect([await stateOf(codex, id), streamsOf(codex)]).toEqual(['verified', []]);
  });
});

test('any sequence of sends both ways, deletes and lost indexes delivers each file with at most one more upload', async () => {
  const step = fc.record({
    back: fc.boolean(),
    parts: fc.array(fc.tuple(fc.constantFrom(prose, noise), fc.nat(2)), { minLength: 1, maxLength: 3 }),
    then: fc.constantFrom('nothing', 'nothing', 'senderDeletes', 'receiverDeletes', 'indexesAreLost'),
  });
  const property = fc.asyncProperty(fc.array(step, { minLength: 4, maxLength: 7 }), async (steps) => {
    const { codex, hermes } = await pairedSides();
    for (const { back, parts, then } of steps) {
      const [from, to] = back ? [hermes, codex] : [codex, hermes];
      const { id, uploads } = await carry(from, to, Buffer.concat(parts.map(([make, seed]) => make(30_000, seed))));
      expect(uploads.length).toBeLessThanOrEqual(2);
      if (then === 'indexesAreLost') rmSync(path.join(from.home, '.index', 'chunks'), { recursive: true, force: true });
      else if (then !== 'nothing') await (then === 'senderDeletes' ? from : to).call('delete', { id });
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 5 });
});

test('changes wait behind the whole folder that they start from, and follow it in the same pass', async () => {
  const { codex, hermes } = await pairedSides();
  const paths = [path.dirname(codex.write('client/data', prose(100_000)))];
  renameSync(hermes.downloads, `${hermes.downloads}.away`);
  const whole = await codex.call('send', { paths });
  codex.write('client/note.txt', 'New');
  const changes = await codex.call('send', { paths, changes: true });
  renameSync(`${hermes.downloads}.away`, hermes.downloads);
  const handedOff: string[] = [];
  const unsubscribe = codex.engine.bus.subscribe((event) => {
    if (event.type === 'transfer' && happened(event.events, 'handedOff')) handedOff.push(event.transferId);
  });
  await codex.receive();
  unsubscribe();
  expect([changes.state, handedOff]).toEqual(['queued', [whole.transferId, changes.transferId]]);
});
