import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import type { Trust } from '../settings/trust';
import { pairedSides, type Side, startEngine } from '../testing/sides';
import { tailnetOf } from '../transport/direct/network';
import { type Daemon, parseStatus } from '../transport/tailscale/daemon';
import { fingerprintOf, guessedPeer, keyFromFingerprint, whyDirect } from './direct';
import { greetDirect, hearAnswer } from './handshake';

const fingerprint = async (side: Side) => (await side.call('peers', {})).self.fingerprint;
const twoSides = () => Promise.all([startEngine('codex', 'desk'), startEngine('hermes', 'server')]);

describe('a fingerprint', () => {
  it('gives the same key however it was typed or wrapped', async () => {
    const { engine } = await startEngine('codex', 'desk');
    const separators = fc.constantFrom('-', '', ' ', ':', '–', '-\r\n  ');
    const property = fc.property(fc.uint8Array({ minLength: 32, maxLength: 32 }), separators, (bytes, separator) => {
      const key = Buffer.from(bytes).toString('base64');
      const typed = ` ${fingerprintOf(key).toUpperCase().replaceAll('-', separator)}\n`;
      expect(keyFromFingerprint(engine, typed)).toBe(key);
    });
    fc.assert(property, { seed: 18 });
  });

  it('is refused when it is cut short or this side’s own, and no peer is added', async () => {
    const [codex, hermes] = await twoSides();
    const add = (typed: string) => codex.call('addPeer', { name: 'hermes', fingerprint: typed });
    await expect(add((await fingerprint(hermes)).slice(0, -1))).rejects.toMatchObject({ code: 'bad-fingerprint' });
    await expect(add(await fingerprint(codex))).rejects.toMatchObject({ code: 'own-fingerprint' });
    expect((await codex.call('peers', {})).peers).toEqual([]);
  });
});

describe('a direct peer’s key', () => {
  it('is pinned by its fingerprint, and replaced only by `peer pair`', async () => {
    const [codex, hermes] = await twoSides();
    const other = await startEngine('hermes', 'server');
    const added = await codex.call('addPeer', { name: 'hermes', node: 'server', direct: true });
    expect(added).toMatchObject({ via: 'direct', identity: 'claimed', pairing: 'waiting' });
    expect(added.toAddUs).toBe(`waybill peer add codex --node desk --direct --fingerprint ${await fingerprint(codex)}`);

    const first = await fingerprint(hermes);
    const second = await fingerprint(other);
    expect(await codex.call('addPeer', { name: 'hermes', fingerprint: first })).toMatchObject({ fingerprint: first });
    const again = { name: 'hermes', fingerprint: second };
    await expect(codex.call('addPeer', again)).rejects.toMatchObject({ code: 'peer-exists' });
    expect(await codex.call('pairPeer', { name: 'hermes' })).toMatchObject({ via: 'direct', fingerprint: first });
    expect(await codex.call('pairPeer', again)).toMatchObject({ fingerprint: second });
  });

  it('is kept from an earlier pairing', async () => {
    const { codex, hermes } = await pairedSides();
    const view = await codex.call('addPeer', { name: 'hermes', port: 7000 });
    expect(view).toMatchObject({ via: 'direct', port: 7000, fingerprint: await fingerprint(hermes) });
    expect(view.folder).toBeUndefined();
  });

  it.each([undefined, 'pinned'])('is never taken from an answer to our hello (pin: %s)', (key) => {
    const peer = { id: 'p', name: 'hermes', via: 'direct' as const, node: 'server', aliases: [] };
    const trust: Trust = { version: 1, pairings: [], requests: [] };
    greetDirect(trust, peer, key);
    const hello = Object.assign(trust.pairings[0]?.hello ?? { transferId: '' }, {
      packed: { base64: '', envelopeSha256: 'hash' },
    });
    const ack = { transferId: hello.transferId, envelopeSha256: 'hash', state: 'verified' } as const;
    expect(hearAnswer(trust, peer, ack, 'another')).toBe(false);
    expect(trust.pairings[0]?.key).toBe(key);
    expect(hearAnswer(trust, peer, ack, 'pinned')).toBe(key !== undefined);
  });
});

it('takes a pasted line for an earlier peer only if that is unconfirmed, and on the same node and port', async () => {
  const [codex, hermes] = await twoSides();
  await codex.call('addPeer', { name: 'server', direct: true });
  const line = { name: 'hermes', node: 'server', fingerprint: await fingerprint(hermes) };
  const guessed = (change = {}) => guessedPeer(codex.engine, { ...line, ...change })?.name;
  expect([guessed(), guessed({ port: 24455 })]).toEqual(['server', 'server']);
  for (const change of [{ port: 7000 }, { node: 'nas' }, { name: 'server' }, { fingerprint: undefined }])
    expect(guessed(change)).toBeUndefined();
  expect(guessed({ port: 7000, addedAs: 'server' })).toBe('server');
  await codex.call('addPeer', { name: 'server', fingerprint: line.fingerprint });
  expect(guessed()).toBeUndefined();
});

it('renames a guessed peer from its pasted line only if the line is accepted, and then asks for no more lines', async () => {
  const [codex, hermes] = await twoSides();
  const { id } = await codex.call('addPeer', { name: 'server', direct: true });
  const line = { name: 'hermes', node: 'server', fingerprint: await fingerprint(hermes) };
  for (const wrong of [{ fingerprint: 'abc' }, { plain: true }, { node: 'nas', addedAs: 'server' }])
    await expect(codex.call('addPeer', { ...line, ...wrong })).rejects.toMatchObject({ kind: 'misuse' });
  expect((await codex.call('peers', {})).peers).toMatchObject([{ name: 'server', identity: 'claimed' }]);

  expect(await codex.call('addPeer', line)).toMatchObject({ id, renamedFrom: 'server', toAddUs: undefined });
  expect(await codex.call('addPeer', line)).toMatchObject({ id, renamedFrom: undefined, toAddUs: undefined });
  expect((await codex.call('peers', {})).peers).toMatchObject([{ name: 'hermes', toAddUs: undefined }]);
  expect((await codex.call('addPeer', { name: 'hermes' })).toAddUs, 'asked for again').toContain('peer add codex');
});

it('shows its own line to the side that pastes the first one, however often', async () => {
  const [codex, hermes] = await twoSides();
  const line = { name: 'codex', node: 'desk', fingerprint: await fingerprint(codex) };
  await hermes.call('addPeer', line);
  expect((await hermes.call('addPeer', line)).toAddUs).toContain('peer add hermes');
});

it('chooses the direct route only where Taildrop is closed and Waybill can run', () => {
  const machine = { node: 'n', nodeId: 'n', dnsName: 'n', addresses: [], online: true };
  const unavailable = { code: 'node-not-yours', why: 'n is tagged' };
  expect(whyDirect({ ...machine, os: 'linux' })).toBeUndefined();
  const reasons = ['linux', 'iOS', 'android', 'tvOS'].map((os) => whyDirect({ ...machine, os, unavailable }));
  expect(reasons).toEqual(['n is tagged', undefined, undefined, undefined]);
});

it('listens on the node’s own address, or on loopback where the daemon has no device', async () => {
  const addressWith = (TUN: boolean) => {
    const status = parseStatus(
      JSON.stringify({ BackendState: 'Running', TUN, Self: { ID: 'n', TailscaleIPs: ['100.64.0.7'] } }),
    );
    const daemon = { status: () => Promise.resolve(status) } as Daemon;
    return tailnetOf({ withDaemon: (task) => task(daemon) }).ownAddress();
  };
  expect([await addressWith(true), await addressWith(false)]).toEqual(['100.64.0.7', '127.0.0.1']);
});
