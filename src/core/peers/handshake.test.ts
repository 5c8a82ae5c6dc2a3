import { randomUUID } from 'node:crypto';
import { readdirSync, statSync } from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { available } from '../../../e2e/support/needs';
import { buildEnvelope, sha256Of } from '../envelope/testing/build';
import type { Trust } from '../settings/trust';
import { addPeer, collectAll, type Letter, pairedSides, type Side, startEngine } from '../testing/sides';
import { hearHello, liveRequests } from './handshake';

const twoSides = () => Promise.all([startEngine('codex', 'desk'), startEngine('hermes', 'server')]);
const peersOf = async (side: Side) => (await side.call('peers', {})).peers;
const PROVEN = [{ identity: 'proven', pairing: 'done' }];

describe('pairing', () => {
  it.skipIf(!available('posix'))('keeps the key readable by its owner alone', async () => {
    const { home } = await startEngine('codex', 'desk');
    expect(statSync(path.join(home, 'secrets/key.pem')).mode & 0o777).toBe(0o600);
  });

  it('shows a hello from a stranger as a request, which `peer add` accepts', async () => {
    const [codex, hermes] = await twoSides();
    await addPeer(codex, hermes);
    expect((await hermes.receive()).requests).toMatchObject([{ name: 'codex', node: 'desk', kind: 'new' }]);
    expect(readdirSync(codex.downloads)).toEqual([]);
    await hermes.call('addPeer', { name: 'codex', folder: codex.downloads });
    await collectAll(codex, hermes);
    expect([await peersOf(codex), await peersOf(hermes)]).toMatchObject([PROVEN, PROVEN]);
    expect((await hermes.call('peers', {})).requests).toEqual([]);
  });

  it('completes even though the first request was ignored', async () => {
    const [codex, hermes] = await twoSides();
    await addPeer(codex, hermes);
    await hermes.receive();
    await hermes.call('ignoreRequest', { name: 'codex' });
    await addPeer(hermes, codex);
    await collectAll(codex, hermes);
    expect([await peersOf(codex), await peersOf(hermes)]).toMatchObject([PROVEN, PROVEN]);
  });

  it('ends with both proven, however its messages are ordered or repeated', async () => {
    const steps = fc.array(
      fc.record({ side: fc.nat(1), act: fc.constantFrom('add', 'deliver', 'repeat'), pick: fc.nat() }),
      { maxLength: 10 },
    );
    await fc.assert(
      fc.asyncProperty(steps, async (script) => {
        const sides = await twoSides();
        const held = sides.map(() => ({ added: false, waiting: [] as Letter[], past: [] as Letter[] }));
        const hold = () => sides.forEach((side, index) => held[index]?.waiting.push(...side.intercept()));
        const ending = [0, 1].map((side) => ({ side, act: 'add', pick: 0 }));
        for (const { side: index, act, pick } of [...script, ...ending]) {
          const side = sides[index];
          const other = sides[1 - index];
          const mail = held[index];
          if (!side || !other || !mail) continue;
          if (act === 'add' && !mail.added) await addPeer(side, other);
          mail.added ||= act === 'add';
          if (act === 'deliver') mail.past.push(...mail.waiting.splice(pick % mail.waiting.length, 1));
          const letter =
            act === 'deliver' ? mail.past.at(-1) : act === 'repeat' ? mail.past[pick % mail.past.length] : undefined;
          if (letter) side.land(letter);
          await side.receive();
          hold();
        }
        sides.forEach((side, index) => side.land(...(held[index]?.waiting ?? [])));
        await collectAll(...sides);
        expect(await Promise.all(sides.map(peersOf))).toMatchObject([PROVEN, PROVEN]);
        expect(sides.flatMap((side) => side.intercept())).toEqual([]);
      }),
      { seed: 4, numRuns: 12 },
    );
  });

  it('pins only the key that quotes the newest hello', async () => {
    const [codex, hermes] = await twoSides();
    await addPeer(hermes, codex);
    const [old] = codex.intercept();
    await hermes.call('pairPeer', { name: 'codex' });
    const [open] = codex.intercept();
    const answer = (hello?: Letter, fields = {}) => {
      const ack = {
        transferId: hello?.name.slice(-40, -4),
        envelopeSha256: sha256Of(hello?.bytes ?? ''),
        state: 'verified',
        ...fields,
      };
      return buildEnvelope({ files: {}, key: codex.engine.key(), fields: { kind: 'ack', ack } });
    };
    hermes.land(answer(old), answer(open, { envelopeSha256: '0'.repeat(64) }), answer(open, { state: 'read' }));
    await hermes.receive();
    expect(await peersOf(hermes)).toMatchObject([{ identity: 'claimed' }]);
    hermes.land(answer(open));
    await hermes.receive();
    expect(await peersOf(hermes)).toMatchObject(PROVEN);
  });

  it('turns what the key had already signed into proven, and nothing else', async () => {
    const [codex, hermes] = await twoSides();
    await addPeer(hermes, codex);
    await hermes.call('updatePeer', { name: 'codex', onArrival: { action: 'codex' } });
    const signed = buildEnvelope({ key: codex.engine.key() });
    const unsigned = buildEnvelope();
    hermes.land(signed, unsigned);
    expect((await hermes.receive()).received).toMatchObject([{ identity: 'claimed' }, { identity: 'claimed' }]);
    await addPeer(codex, hermes);
    await collectAll(hermes, codex);
    const shown = await Promise.all(
      [signed, unsigned].map(({ transferId }) => hermes.call('show', { id: transferId })),
    );
    expect(shown.map(({ identity }) => identity)).toEqual(['proven', 'claimed']);
    expect(shown.map(({ jobs }) => jobs?.[0]?.state)).toEqual(['due', undefined]);
  });

  it('never lets a new key in by `peer add`, only by `peer pair`', async () => {
    const { hermes } = await pairedSides();
    const reborn = await startEngine('codex', 'desk');
    await addPeer(reborn, hermes);
    expect((await hermes.receive()).requests).toMatchObject([{ kind: 'new-key', mend: { operation: 'pairPeer' } }]);
    await expect(addPeer(hermes, reborn)).rejects.toMatchObject({ code: 'peer-exists' });
    await expect(hermes.call('addPeer', { name: 'codex', node: 'laptop' })).rejects.toThrow(
      'peer pair codex --node laptop',
    );
  });

  it.each(['the misnamed side', 'the side that named it'])(
    'says on both sides that a name differs, and is fixed by %s',
    async (mender) => {
      const [codex, server] = await Promise.all([startEngine('codex', 'desk'), startEngine('server', 'server')]);
      await codex.call('addPeer', { name: 'hermes', node: 'server', folder: server.downloads });
      await addPeer(server, codex);
      await codex.receive();
      const codes = async (side: Side) => (await side.call('doctor', {})).problems.map(({ code }) => code);
      expect(await codes(codex)).toContain('other-name');
      expect(await codes(server)).toContain('misaddressed');

      if (mender === 'the misnamed side') await server.call('init', { name: 'hermes' });
      else await codex.call('updatePeer', { name: 'hermes', rename: 'server' });
      await collectAll(codex, server);
      expect([await codes(codex), await codes(server)]).toEqual([[], []]);
      expect([(await codex.call('peers', {})).requests, (await server.call('peers', {})).requests]).toEqual([[], []]);
    },
  );

  it('keeps at most 20 requests, for a week', () => {
    const trust: Trust = { version: 1, pairings: [], requests: [] };
    for (let index = 0; index < 30; index++) {
      const hello = { transferId: randomUUID(), envelopeSha256: '' };
      hearHello(trust, { sender: { name: `n${index}`, node: 'x' }, hello, at: new Date().toISOString() }, undefined);
    }
    const day = 86_400_000;
    expect([6, 8].map((days) => liveRequests(trust, Date.now() + days * day).length)).toEqual([20, 0]);
  });
});
