import { rmSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { keyFileOf } from '../settings/places';
import { pairedSides, settle, type Side, startEngine, transferOne } from '../testing/sides';

const pinOf = ({ engine }: Side) => engine.trust.read().pairings[0]?.key;

/** A new key, as after a reinstall. */
async function changeKey(side: Side) {
  rmSync(keyFileOf(side.engine.configDir));
  await side.call('init', {});
}

describe('renaming a peer', () => {
  it('keeps its pin, and earlier transfers still get their acks and answers', async () => {
    const { codex, hermes } = await pairedSides();
    const { id } = await transferOne(codex, hermes);
    await codex.receive();
    const pin = pinOf(codex);
    await hermes.call('init', { name: 'courier' });
    expect((await codex.receive()).requests).toMatchObject([{ kind: 'other-name', knownAs: 'hermes' }]);
    await codex.call('updatePeer', { name: 'hermes', rename: 'courier', aliases: [] });
    await hermes.call('read', { id });
    const reply = await hermes.call('reply', { id, note: 'done' });

    expect((await codex.call('wait', { id, for: 'reply', timeoutSeconds: 0 })).transferId).toBe(reply.transferId);
    const { transfers } = await codex.call('list', { peer: 'courier' });
    expect([transfers.map(({ state }) => state), pinOf(codex)]).toEqual([['unpacked', 'read'], pin]);
  });

  it('sends again what went to the wrong name', async () => {
    const [codex, hermes] = await Promise.all([startEngine('codex', 'desk'), startEngine('hermes', 'server')]);
    await codex.call('addPeer', { name: 'hermez', node: 'server', folder: hermes.downloads });
    await hermes.call('addPeer', { name: 'codex', node: 'desk', folder: codex.downloads });
    const { transferId: id } = await codex.call('send', { note: 'memo' });
    await codex.call('updatePeer', { name: 'hermez', rename: 'hermes' });
    await settle(hermes, codex);
    expect([(await codex.call('show', { id })).state, (await hermes.call('doctor', {})).problems]).toEqual([
      'verified',
      [],
    ]);
  });
});

describe('a new key', () => {
  it('is not let in by a hello that only tells of a change of name', async () => {
    const { codex, hermes } = await pairedSides();
    const pin = pinOf(codex);
    await changeKey(hermes);
    await hermes.call('updatePeer', { name: 'codex', rename: 'builder' });
    await codex.call('init', { name: 'builder' });
    await settle(hermes, codex);
    expect(pinOf(codex)).toBe(pin);
    expect((await codex.call('doctor', {})).problems.map(({ code }) => code)).toContain('not-paired');
  });

  it('is let in by `peer pair`, with what it signs next, and its dropped acks are asked for again', async () => {
    const { codex, hermes } = await pairedSides();
    await changeKey(hermes);
    const { id } = await transferOne(codex, hermes);
    await codex.receive();
    await codex.call('pairPeer', { name: 'hermes' });
    await hermes.receive();
    await hermes.call('send', { note: 'I am back' });
    expect(await codex.receive()).toMatchObject({ quarantined: [], received: [{ identity: 'proven' }] });
    await settle(hermes, codex);
    expect((await codex.call('show', { id })).state).toBe('verified');
  });
});
