import { appendFileSync, closeSync, mkdirSync, openSync, renameSync, writeSync } from 'node:fs';
import path from 'node:path';
import type { Side } from '../e2e/support/waybill';
import { invoke } from '../src/core/api';
import { createEngine } from '../src/core/create-engine';
import { bytesUnder } from '../src/core/workcopy/keep';
import { type Benchmark, MiB, time, waybill } from './measure';
import { noise, pairedSides } from './samples';

/* What a round of changes costs as a project's history and its size grow, and what the stores keep of it. */

async function timed(side: Side, ...args: string[]) {
  const startedAt = performance.now();
  const { stdout } = await waybill(side, ...args, '--json');
  return { ms: performance.now() - startedAt, id: (JSON.parse(stdout) as { transferId?: string }).transferId ?? '' };
}

/** One round by the command line, from `project` to `work`. */
async function round(from: Side, to: Side, ...options: string[]) {
  const send = await timed(from, 'send', path.join(from.root, 'project'), ...options);
  const receive = await timed(to, 'receive');
  const apply = await timed(to, 'apply', send.id, path.join(to.root, 'work'));
  await waybill(from, 'receive');
  return { send: send.ms, receive: receive.ms, apply: apply.ms };
}

/** The best of three rounds that each change one file. */
async function smallRound(from: Side, to: Side, file: string) {
  const rounds: Awaited<ReturnType<typeof round>>[] = [];
  for (let run = 0; run < 3; run++) {
    appendFileSync(file, 'one more line\n');
    rounds.push(await round(from, to, '--changes'));
  }
  const [send = NaN, receive = NaN, apply = NaN] = (['send', 'receive', 'apply'] as const).map((step) =>
    Math.min(...rounds.map((one) => one[step])),
  );
  return { total: send + receive + apply, text: `send ${time(send)}, receive ${time(receive)}, apply ${time(apply)}` };
}

function writeProject(side: Side, files: number): string {
  for (let index = 0; index < files; index++)
    side.write(`project/${Math.floor(index / 100)}/${index}.txt`, `${index}\n`);
  return path.join(side.root, 'project/0/0.txt');
}

const ROUNDS = 1000;

export const projectRounds: Benchmark = async (report, later) => {
  const { codex, hermes } = await pairedSides(later);
  const file = writeProject(codex, 200);
  await round(codex, hermes);
  const early = await smallRound(codex, hermes, file);

  // In this process, since starting 4,000 others would be most of the time.
  const sides = [
    { engine: createEngine(codex.env), dir: path.join(codex.root, 'project') },
    { engine: createEngine(hermes.env), dir: path.join(hermes.root, 'work') },
  ] as const;
  for (let count = 0; count < ROUNDS; count++) {
    const [from, to] = count % 2 ? sides : ([sides[1], sides[0]] as const);
    appendFileSync(path.join(from.dir, `1/${100 + (count % 100)}.txt`), `${count}\n`);
    const { transferId: id } = await invoke(from.engine, 'send', { paths: [from.dir], changes: true });
    await invoke(to.engine, 'receive', {});
    await invoke(to.engine, 'apply', { id, dir: to.dir });
  }
  for (const { engine } of sides) await engine.scheduler.stop();
  const late = await smallRound(codex, hermes, file);
  const ratio = late.total / early.total;
  report({
    work: `A one-file round after ${ROUNDS.toLocaleString('en')} rounds, in 200 files`,
    waybill: late.text,
    baseline: `the first: ${early.text}`,
    result: `${ratio.toFixed(2)} × its time`,
    target: 'under 1.5 ×',
    met: ratio < 1.5,
  });
};

export const projectSize: Benchmark = async (report, later) => {
  const { codex, hermes } = await pairedSides(later);
  const file = writeProject(codex, 100_000);
  const whole = await round(codex, hermes);
  const before = bytesUnder(path.join(codex.home, 'projects'));
  const { text } = await smallRound(codex, hermes, file);
  const grown = (bytesUnder(path.join(codex.home, 'projects')) - before) / 3;
  report({
    work: 'A one-file round in 100,000 files',
    waybill: `${text}; the history grows ${(grown / 1000).toFixed(1)} kB`,
    baseline: `whole: send ${time(whole.send)}, receive ${time(whole.receive)}, apply ${time(whole.apply)}`,
  });
};

const SENDS = 30;
const FILE_BYTES = 200 * MiB;

export const projectSpace: Benchmark = async (report, later) => {
  const { codex, hermes } = await pairedSides(later);
  const file = path.join(codex.root, 'project/data.bin');
  mkdirSync(path.dirname(file));
  renameSync(noise(codex, FILE_BYTES), file);
  for (let send = 0; send < SENDS; send++) {
    const fd = openSync(file, 'r+');
    writeSync(fd, `send ${send}`, send * MiB);
    closeSync(fd);
    await round(codex, hermes, ...(send > 0 ? ['--changes'] : []));
  }
  for (const [who, side] of Object.entries({ sender: codex, receiver: hermes })) {
    await waybill(side, 'prune', '--older-than', '0s');
    const bytes = bytesUnder(side.home);
    report({
      work: `The ${who}’s store after ${SENDS} sends of a changing 200 MiB file and a prune`,
      waybill: `${(bytes / MiB).toFixed(0)} MiB`,
      result: `${(bytes / FILE_BYTES).toFixed(2)} × the file`,
      target: 'under 3 ×',
      met: bytes < 3 * FILE_BYTES,
    });
  }
};
