import { rmSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { keyFileOf } from '../settings/places';
import { addPeer, collectAll, pairedSides, type Side, startEngine, transferOne } from '../testing/sides';
import { nodeName } from './manage';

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
    await collectAll(hermes, codex);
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
    await collectAll(hermes, codex);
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
    await collectAll(hermes, codex);
    expect((await codex.call('show', { id })).state).toBe('verified');
  });
});

describe('a node', () => {
  it.each(['Server', 'server:', 'server.tail1234.ts.net', 'SERVER.tail1234.ts.net.:', ' server '])(
    'may be typed as "%s", for a folder peer and for this side',
    async (node) => {
      const [codex, hermes] = await Promise.all([startEngine('codex', 'desk'), startEngine('hermes', node)]);
      await codex.call('addPeer', { name: 'hermes', node, folder: hermes.downloads });
      await addPeer(hermes, codex);
      await collectAll(codex, hermes);
      const { transferId: id } = await codex.call('send', { note: 'memo', to: node });
      expect((await hermes.receive()).received).toMatchObject([{ transferId: id, identity: 'proven' }]);
    },
  );

  it('may be typed as its address, if Tailscale knows it', () => {
    const addresses = ['100.64.0.2', 'fd7a:115c:a1e0::2'];
    const machines = [
      { node: 'server', nodeId: 'n2', dnsName: 'server.tail1234.ts.net', addresses, os: 'linux', online: true },
    ];
    for (const typed of ['100.64.0.2', '100.64.0.2:', 'fd7a:115c:a1e0::2', '[fd7a:115c:a1e0::2]:'])
      expect(nodeName(typed, machines)).toBe('server');
    expect(() => nodeName('100.64.0.3', machines)).toThrow("can't say which machine 100.64.0.3 is");
  });
});

describe('a peer that is removed', () => {
  it('gets its history back when the same side is added again, and another side of that name does not', async () => {
    const { codex, hermes } = await pairedSides();
    const { id } = await transferOne(hermes, codex);
    const stranger = await startEngine('hermes', 'server');
    for (const side of [stranger, hermes]) {
      await codex.call('removePeer', { name: 'hermes' });
      await addPeer(codex, side);
      await addPeer(side, codex);
      await collectAll(side, codex);
      const reply = codex.call('reply', { id, note: 'done' });
      if (side === stranger) await expect(reply).rejects.toMatchObject({ code: 'peer-removed' });
      else expect(await reply).toMatchObject({ state: 'handedOff' });
    }
  });
});

it('adds a phone or tablet as a plain peer, which is owed no hello', async () => {
  const { engine, call, root } = await startEngine('codex', 'desk');
  const machine = (node: string, os: string) => ({
    node,
    os,
    nodeId: node,
    dnsName: node,
    addresses: [],
    online: true,
  });
  const machines = [machine('ipad', 'iOS'), machine('pixel', 'android'), machine('server', 'linux')];
  engine.tailscale.machines = () => Promise.resolve(machines);
  for (const { node } of machines) await call('addPeer', { name: node });
  expect((await call('peers', {})).peers.map(({ via, pairing }) => [via, pairing])).toEqual([
    ['plain', 'none'],
    ['plain', 'none'],
    ['taildrop', 'waiting'],
  ]);
  expect((await call('survey', {})).machines.map(({ plain }) => plain)).toEqual([true, true, false]);
  await expect(call('review', { paths: [root], to: 'pixel' })).rejects.toMatchObject({ code: 'plain-peer' });
  await expect(call('send', { paths: [root], changes: true, to: 'pixel' })).rejects.toMatchObject({
    code: 'plain-peer',
  });
});
