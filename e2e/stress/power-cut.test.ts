import { lstatSync, readdirSync, rmSync, truncateSync, utimesSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { namesIn, unlessMissing } from '../../src/core/system/files';
import { available } from '../support/needs';
import { must, type Side } from '../support/waybill';
import { audit, auditClaims, recordsOf } from './support/audit';
import { openLedger, SHAPES } from './support/ledger';
import { type Dice, dice, report, sizeOf, tally } from './support/plan';
import { attachProbe, PHASES, readJournal } from './support/probe';
import { folderPeers } from './support/sides';
import { createTraffic } from './support/traffic';

function inspect(file: string) {
  const stats = lstatSync(file, { bigint: true });
  const names = stats.isDirectory() ? readdirSync(file) : undefined;
  return { file, id: `${stats.ino}:${stats.birthtimeNs}`, size: Number(stats.size), names, modified: stats.mtime };
}

const everythingIn = (dir: string) =>
  ['', ...readdirSync(dir, { recursive: true, encoding: 'utf8' })].map((name) => inspect(path.join(dir, name)));

/** Starts a machine. What its home holds now is on the disk; anything later is there only once it has been synced. */
function boot(side: Side, boots: number, { pick }: Dice) {
  attachProbe(side, boots);
  const onDisk = new Map(everythingIn(side.home).map(({ id, size, names }) => [id, { size, names }]));

  /** Cuts the power: each unsynced byte is gone or zero, and an unsynced name may be gone. Returns the harm done. */
  return () => {
    for (const { synced, size = 0, names } of readJournal(side)) if (synced) onDisk.set(synced, { size, names });
    const harm: string[] = [];
    const lostNames: string[] = [];
    const everything = everythingIn(side.home);
    for (const { file, id, size, names } of everything) {
      const kept = onDisk.get(id);
      const unsynced = names?.filter((name) => !kept?.names?.includes(name) && pick([true, false, false])) ?? [];
      lostNames.push(...unsynced.map((name) => path.join(file, name)));
      if (names || size <= (kept?.size ?? 0)) continue;
      truncateSync(file, kept?.size ?? 0);
      if (pick([true, false])) truncateSync(file, size);
      harm.push(/\/inbox\/[^/]+\/payload\//.test(file) ? 'payload files cut' : 'other files cut');
    }
    for (const file of lostNames) rmSync(file, { recursive: true, force: true });
    // A power cut makes nothing look newer.
    for (const { file, modified } of everything) unlessMissing(() => utimesSync(file, modified, modified));
    // Change times can't be set back, so the notes of unsynced payloads are moved forward past them.
    const notes = path.join(side.home, '.work/unsynced');
    const now = new Date(Date.now() + 1000);
    for (const note of namesIn(notes)) utimesSync(path.join(notes, note), now, now);
    return [...harm, ...lostNames.map(() => 'names lost')];
  };
}

describe.skipIf(!available('namespace'))('a power cut', () => {
  test('leaves nothing shown as unpacked with wrong bytes, and loses nothing', async () => {
    const { codex, hermes } = await folderPeers();
    const chance = dice();
    const ledger = openLedger(codex, hermes, chance);
    const traffic = createTraffic(ledger, chance);
    const harm: string[] = [];

    for (let cuts = 0; cuts < sizeOf('powerCuts'); cuts++) {
      const cutPower = [codex, hermes].map((side) => boot(side, cuts, chance));
      if (cuts % 4 === 0) {
        await ledger.sendCalmly(SHAPES.many);
        await must(hermes, 'receive');
      }
      await traffic.strikeIn(chance.pick(PHASES));
      if (cuts % 2) await traffic.strikeSender();
      harm.push(...cutPower.flatMap((cut) => cut()));

      for (const side of [codex, hermes]) attachProbe(side, cuts + 1);
      await must(hermes, 'list');
      auditClaims(ledger);
    }
    await audit(ledger);
    const restored = recordsOf(hermes, 'inbox').filter(({ events }) =>
      events.some(({ event }) => event === 'restored'),
    );
    expect(restored).not.toEqual([]);
    report('Power cuts', { cuts: sizeOf('powerCuts'), ...tally(harm), restored: restored.length });
  });
});
