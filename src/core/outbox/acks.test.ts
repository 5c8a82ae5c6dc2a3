import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync } from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { AckState } from '../envelope/manifest';
import { buildEnvelope } from '../envelope/testing/build';
import { KEPT_ENVELOPE_BYTES } from '../store/record';
import { OUTGOING_STATES, stateOf } from '../store/state';
import type { TimelineEvent } from '../store/timeline';
import { addPeer, collectAll, pairedSides, startEngine, transferOne } from '../testing/sides';
import { eventsForAck } from './acks';

describe('acknowledgements', () => {
  it("move a send to verified and read only on the peer's word, and leave no litter", async () => {
    const { codex, hermes } = await pairedSides();
    const { transferId: id, state, dir } = await codex.call('send', { paths: [codex.write('plan.md', 'plan')] });
    expect(state).toBe('handedOff');
    await expect(codex.call('wait', { id, for: 'verified', timeoutSeconds: 0 })).rejects.toMatchObject({
      kind: 'notYet',
    });

    await hermes.receive();
    await hermes.call('list', {});
    await hermes.call('show', { id });
    expect(await codex.call('wait', { id, for: 'verified' })).toMatchObject({ state: 'verified', canResend: false });
    expect(existsSync(path.join(dir, 'envelope.zip'))).toBe(true);

    await hermes.call('read', { id });
    const { timeline } = await codex.call('wait', { id, for: 'read' });
    expect(timeline.map((step) => step.state)).toEqual(['packed', 'handedOff', 'verified', 'read']);
    await collectAll(codex, hermes);
    expect(
      [codex, hermes].flatMap((side) => [
        ...readdirSync(side.downloads),
        ...readdirSync(path.join(side.home, '.index/due')),
      ]),
    ).toEqual([]);
    expect([(await codex.call('list', {})).total, (await hermes.call('list', {})).total]).toEqual([1, 1]);
  });

  it('let the sender drop an envelope that is too large to keep', async () => {
    const { codex, hermes } = await pairedSides();
    const { transferId: id, dir } = await codex.call('send', {
      paths: [codex.write('large.bin', randomBytes(KEPT_ENVELOPE_BYTES))],
    });
    expect(existsSync(path.join(dir, 'envelope.zip'))).toBe(true);
    await hermes.receive();
    await codex.call('wait', { id, for: 'verified' });
    expect(existsSync(path.join(dir, 'envelope.zip'))).toBe(false);
  });

  it('recover from a lost ack by resend', async () => {
    const { codex, hermes } = await pairedSides();
    const { id } = await transferOne(codex, hermes);
    codex.intercept();
    await codex.call('resend', { id });
    expect((await hermes.receive()).duplicates).toEqual([id]);
    expect((await codex.call('wait', { id, for: 'verified' })).state).toBe('verified');
    await expect(codex.call('resend', { id })).rejects.toMatchObject({ code: 'already-verified' });
  });

  it('report a damaged copy as rejected, which a resend fixes', async () => {
    const { codex, hermes } = await pairedSides();
    const { transferId: id } = await codex.call('send', { note: 'memo' });
    hermes.land(...hermes.intercept().map((letter) => ({ ...letter, bytes: letter.bytes.subarray(0, 99) })));
    await hermes.receive();
    await expect(codex.call('wait', { id, for: 'verified' })).rejects.toMatchObject({
      code: 'rejected',
      kind: 'refused',
    });
    expect(await codex.call('show', { id })).toMatchObject({
      state: 'rejected',
      rejection: { reason: 'malformed-zip', damaged: true },
    });
    await codex.call('resend', { id });
    const verified = codex.call('wait', { id, for: 'verified' });
    await hermes.receive();
    expect((await verified).state).toBe('verified');
  });

  it("count only from the transfer's recipient", async () => {
    const { codex, hermes } = await pairedSides();
    const claude = await startEngine('claude', 'laptop');
    await addPeer(codex, claude);
    const { transferId: id } = await codex.call('send', { note: 'for hermes' });
    const packed = (await codex.call('show', { id })).events.find((entry) => entry.event === 'packed');
    const fields = { kind: 'ack', ack: { transferId: id, envelopeSha256: packed?.envelopeSha256, state: 'read' } };
    const recipient = { name: 'codex', node: 'desk' };
    const from = ({ name, node }: typeof claude) =>
      buildEnvelope({ sender: { name, node }, recipient, files: {}, fields, key: claude.engine.key() });
    codex.land(from(claude), from(hermes));
    expect(await codex.receive()).toMatchObject({ received: [], quarantined: [] });
    expect([(await codex.call('show', { id })).state, codex.intercept()]).toEqual(['handedOff', []]);
  });

  it('without a sequence give the highest state reached, in whatever order they come', () => {
    const at = '';
    const envelopeSha256 = 'a'.repeat(64);
    fc.assert(
      fc.property(fc.array(fc.constantFrom(...AckState.options), { minLength: 1 }), (states) => {
        const events: TimelineEvent[] = [
          { event: 'packed', at, peer: 'hermes', envelopeSha256, envelopeBytes: 1, identity: 'proven' },
          { event: 'handedOff', at },
        ];
        for (const state of states) {
          const added = eventsForAck(events, { transferId: '', messageId: '', envelopeSha256, state }, 'proven') ?? [];
          events.push(...added.map((event) => ({ ...event, at })));
        }
        expect(stateOf({ area: 'outbox', events })).toBe(
          OUTGOING_STATES.findLast((state) => (states as string[]).includes(state)),
        );
        expect(events.length).toBeLessThanOrEqual(5);
      }),
      { seed: 4 },
    );
  });
});

it('a wait hears the acks that have come before it calls a send rejected or cancelled', async () => {
  const { codex, hermes } = await pairedSides();
  const { transferId: id } = await codex.call('send', { note: 'Hello' });
  await hermes.receive();
  await codex.call('cancel', { id });
  expect(await codex.call('wait', { id, for: 'verified' })).toMatchObject({ state: 'verified' });

  await hermes.call('quarantine', { id });
  await codex.receive();
  await expect(codex.call('wait', { id, for: 'verified' })).rejects.toMatchObject({ code: 'rejected' });
  await hermes.call('release', { id });
  expect(await codex.call('wait', { id, for: 'verified' })).toMatchObject({ state: 'verified' });
});
