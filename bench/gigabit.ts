import { mkdirSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pairDirectly, startInsideTailnet } from '../e2e/support/direct';
import { startTailnet } from '../e2e/support/tailnet';
import { must, type Side } from '../e2e/support/waybill';
import { createEngine } from '../src/core/create-engine';
import { type Benchmark, GiB, type Later, MiB, race, timesThatOf, waybill } from './measure';
import { copyOfProject, emptyStore, forgetExchanges, noise, ordersCsv, pairedSides, remove } from './samples';

/* What Waybill costs where the link is no obstacle. It is timed from `send` until the sender sees verified. */

const RUNS = 3;
/** The acks of the run before are still on their way. */
const BETWEEN_RUNS_MS = 500;

async function startFastNetwork(later: Later) {
  const tailnet = await startTailnet();
  later(tailnet.close);
  const desk = await tailnet.addNode('desk');
  const server = await tailnet.addNode('server');
  const { codex, hermes } = await pairedSides(later, [desk.socket, server.socket]);
  await tailnet.throttleLink('1gbit');

  /** Races a gibibyte of random bytes, from the first of `sides` to the second, against bare Taildrop. */
  async function raceTaildrop(sides: [Side, Side], file: string) {
    const landing = path.join(hermes.root, 'landing');
    async function prepare() {
      await sleep(BETWEEN_RUNS_MS);
      sides.forEach(emptyStore);
      remove(landing);
      mkdirSync(landing);
    }
    async function byTaildrop() {
      await desk.cli('file', 'cp', file, 'server:');
      await server.cli('file', 'get', landing);
    }
    const ours = { prepare, work: () => must(sides[0], 'send', file, '--wait') };
    return race(RUNS, { bare: { prepare, work: byTaildrop }, ours }, 8 * GiB);
  }
  return { tailnet, desk, codex, hermes, raceTaildrop };
}

/** Races a first send against the same as a deflated ZIP, which is what a peer that takes no streams gets. */
function raceZip(codex: Side, source: string, warmBytes: number) {
  const send = () => waybill(codex, 'send', source, '--include-secrets', '--wait');
  const prepare = async () => {
    await sleep(BETWEEN_RUNS_MS);
    forgetExchanges(codex);
  };
  const asOlderPeer = async () => {
    await prepare();
    // The peer's next ack announces its features again.
    await createEngine(codex.env).trust.update(({ pairings }) => {
      for (const { announced } of pairings)
        if (announced) announced.features = announced.features.filter((feature) => feature !== 'compact');
    });
  };
  return race(RUNS, { zip: { prepare: asOlderPeer, work: send }, ours: { prepare, work: send } }, warmBytes);
}

export const gigabit: Benchmark = async (report, later) => {
  const { codex, hermes, raceTaildrop } = await startFastNetwork(later);
  await Promise.all([codex.watch(), hermes.watch()]);
  const file = noise(codex, GiB);
  const { ours, bare } = await raceTaildrop([codex, hermes], file);
  report(timesThatOf('1 GiB of random bytes', ours, ['`file cp` + `file get`', bare], 1.2));
  const { again } = await race(1, { again: { work: () => waybill(codex, 'send', file, '--wait') } }, 4 * GiB);
  report(timesThatOf('The same file again', again, ['`file cp` + `file get`', bare]));
  remove(file);
  [codex, hermes].forEach(emptyStore);

  const samples = {
    'A project of 2,753 files': () => copyOfProject(codex),
    'A 35 MB CSV': () => ordersCsv(codex, 35e6),
    'A 256 MiB CSV': () => ordersCsv(codex, 256 * MiB),
  };
  for (const [work, make] of Object.entries(samples)) {
    const times = await raceZip(codex, await make(), GiB);
    report(timesThatOf(work, times.ours, ['as a deflated ZIP', times.zip], 1));
  }
};

export const direct: Benchmark = async (report, later) => {
  const { tailnet, desk, codex, raceTaildrop } = await startFastNetwork(later);
  const laptop = await startInsideTailnet('laptop', desk, 20_001);
  later(laptop.close);
  const cloud = await startInsideTailnet('cloud', await tailnet.addNode('cloud', { tagged: true }), 20_002);
  later(cloud.close);
  await pairDirectly(laptop, cloud);
  await Promise.all([laptop.watch(), cloud.watch()]);
  await must(laptop, 'send', '--note', 'paired', '--wait');
  const { ours, bare } = await raceTaildrop([laptop, cloud], noise(codex, GiB));
  report(timesThatOf('1 GiB to a direct peer', ours, ['`file cp` + `file get`', bare], 1.3));
};
