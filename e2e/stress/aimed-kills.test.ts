import { cpSync, rmSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { happened, isConfirmed } from '../../src/core/store/state';
import { pairDirectly } from '../support/direct';
import { available } from '../support/needs';
import { useTailnet } from '../support/network';
import { must, treeOf } from '../support/waybill';
import { audit, auditClaims, recordsOf } from './support/audit';
import { openLedger, SHAPES } from './support/ledger';
import { dice, report, sizeOf, tally } from './support/plan';
import { attachProbe, createStriker } from './support/probe';
import { folderPeers } from './support/sides';

describe.skipIf(!available('tailnet'))('SIGKILL aimed at', () => {
  const network = useTailnet();

  async function probedMachines() {
    const { codex, hermes } = await network.pairedMachines();
    for (const side of [codex, hermes]) attachProbe(side);
    const chance = dice();
    return { codex, hermes, ledger: openLedger(codex, hermes, chance), strike: createStriker(chance) };
  }

  test('an upload that overlaps packing, and a copy that overlaps hashing, loses and repeats nothing', async () => {
    const { codex, hermes, ledger, strike } = await probedMachines();
    const hashed = new Set<string>();
    const landed: string[] = [];
    while (landed.length < sizeOf('aimedKills')) {
      const sent = await ledger.send((args) => strike(codex, 'sending', args), SHAPES.huge);
      const received = await strike(hermes, 'any', ['receive']);
      landed.push(...[sent.struck, received.struck].flatMap((phase) => phase ?? []));
      auditClaims(ledger, hashed);
    }
    await audit(ledger);
    report('Kills in overlapped work', { ...tally(landed), transfers: recordsOf(hermes, 'inbox').length });
  });

  test('a stream that is encoded, expanded or asked for again loses and repeats nothing', async () => {
    const { codex, hermes, ledger, strike } = await probedMachines();
    const landed: string[] = [];
    let askedAgain = 0;
    while (landed.length < sizeOf('aimedKills') || askedAgain === 0) {
      const referred = await ledger.sendCalmly(SHAPES.largeText);
      const { transferId: id } = JSON.parse(referred.stdout) as { transferId: string };
      await audit(ledger);
      await must(hermes, 'delete', id);

      const runs = [await ledger.send((args) => strike(codex, 'sending', args), SHAPES.largeText)];
      for (const side of [hermes, codex, hermes]) runs.push({ note: '', ...(await strike(side, 'any', ['receive'])) });
      landed.push(...runs.flatMap(({ struck }) => struck ?? []));
      await must(codex, 'delete', id);
      ledger.entries.delete(referred.note);
      await ledger.sendCalmly(SHAPES.memo);
      await audit(ledger);
      askedAgain = recordsOf(codex, 'outbox').filter(({ events }) => happened(events, 'resent')).length;
    }
    report('Kills around streams', { ...tally(landed), askedAgain, transfers: recordsOf(hermes, 'inbox').length });
  });

  test('either end of a direct connection loses and repeats nothing', async () => {
    const laptop = await network.machineInside('laptop');
    const server = await network.machineInside('server', { tagged: true });
    await pairDirectly(laptop, server);
    attachProbe(laptop);
    let listener = await server.watch();
    const chance = dice();
    const ledger = openLedger(laptop, server, chance);
    const strike = createStriker(chance);
    const hashed = new Set<string>();
    const landed: string[] = [];
    const largeShape = () => chance.pick([SHAPES.large, SHAPES.largeText]);

    /** The listener dies a random number of its events into a send. */
    async function killListener() {
      const events = listener.events.length + 1 + chance.below(3);
      const sending = ledger.sendCalmly(largeShape());
      await Promise.race([
        sending,
        vi.waitUntil(() => listener.events.length >= events, { interval: 1, timeout: 60_000 }).catch(() => undefined),
      ]);
      process.kill(listener.pid, 'SIGKILL');
      await sending;
      listener = await server.watch();
      landed.push('listener');
    }

    while (landed.length < sizeOf('aimedKills')) {
      if (!(await ledger.send((args) => strike(laptop, 'any', args), largeShape())).struck) continue;
      landed.push('sender');
      await killListener();
      auditClaims(ledger, hashed);
    }
    const unconfirmed = async () => {
      await laptop.run(['receive']);
      return recordsOf(laptop, 'outbox').filter(({ events }) => !isConfirmed(events));
    };
    await expect.poll(unconfirmed, { timeout: 120_000 }).toEqual([]);
    auditClaims(ledger);
    const idsIn = (records: { transferId: string }[]) => records.map(({ transferId }) => transferId).sort();
    expect(idsIn(recordsOf(server, 'inbox'))).toEqual(idsIn(recordsOf(laptop, 'outbox')));
    expect(recordsOf(server, 'quarantine')).toEqual([]);
    report('Kills on the direct route', { ...tally(landed), transfers: recordsOf(server, 'inbox').length });
  });

  test('`apply` or its undo is made good by running it again', async () => {
    const { codex, hermes } = await folderPeers();
    const strike = createStriker(dice());
    const ours = path.join(codex.root, 'client');
    const theirs = path.join(hermes.root, 'client');
    for (let n = 0; n < 12; n++) codex.write(`client/part-${n % 3}/${n}.txt`, `old ${n}`);
    const { transferId } = await codex.json('send', ours);
    await must(hermes, 'receive');
    await must(hermes, 'apply', transferId, theirs);
    rmSync(path.join(theirs, 'part-0'), { recursive: true });
    hermes.write('client/part-0', 'a file where a folder was');
    cpSync(path.join(theirs, 'part-1'), path.join(theirs, 'new'), { recursive: true });
    for (const n of [2, 5, 8]) hermes.write(`client/part-2/${n}.txt`, `new ${n}`);
    const { transferId: id } = await hermes.json('reply', transferId, theirs, '--changes');
    await must(codex, 'receive');

    const landed: string[] = [];
    const goals = [
      [[], treeOf(theirs)],
      [['--undo'], treeOf(ours)],
    ] as const;
    while (landed.length < sizeOf('aimedKills')) {
      for (const [flags, goal] of goals) {
        const args = ['apply', id, ours, ...flags];
        if ((await strike(codex, 'any', args)).struck) {
          landed.push(flags[0] ?? 'apply');
          await codex.run(args);
        }
        expect(treeOf(ours)).toEqual(goal);
      }
    }
    report('Kills in apply', tally(landed));
  });
});
