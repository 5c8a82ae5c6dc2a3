import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, ftruncateSync, openSync, readSync, rmSync } from 'node:fs';
import { tmpdir, totalmem } from 'node:os';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { CLI, type Side } from '../e2e/support/waybill';

export const MiB = 2 ** 20;
export const GiB = 2 ** 30;

/** One line of the report. `met` is absent where there is no target. */
export interface Row {
  work: string;
  waybill: string;
  baseline?: string;
  result?: string;
  target?: string;
  met?: boolean;
}

export type Later = (cleanUp: () => unknown) => void;

export type Benchmark = (report: (row: Row) => void, later: Later) => Promise<void>;

const median = (values: number[]) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? NaN;

export const time = (ms: number) => (ms < 1000 ? `${ms.toFixed(0)} ms` : `${(ms / 1000).toFixed(2)} s`);

/** Runs a program to its end, and fails if it does. */
export async function run([program = '', ...args]: string[], options: { env?: NodeJS.ProcessEnv; cwd?: string } = {}) {
  const child = spawn(program, args, { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
  const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
  if (child.exitCode !== 0)
    throw new Error(`${program} ${args.join(' ')} failed: ${stdout.slice(0, 500)}${stderr.slice(-500)}`);
  return { stdout, stderr };
}

export const waybill = (side: Side, ...args: string[]) => run([process.execPath, CLI, ...args], side);

/** The command's peak resident memory in MiB, by GNU time, and how long it took. */
export async function peakOf(side: Side, ...args: string[]) {
  const { stderr } = await run(['/usr/bin/time', '--format=%M %e', process.execPath, CLI, ...args], side);
  const [kibibytes = NaN, seconds = NaN] = stderr.trim().split(/\s+/).slice(-2).map(Number);
  return { mebibytes: kibibytes / 1024, ms: seconds * 1000 };
}

/**
 * A virtual machine may hand idle memory back to its host, nearly a gibibyte a second, and the first write there costs
 * ten times a normal one. Caching an empty file and deleting it leaves pages that are ready for whoever runs next.
 */
function warmPages(bytes: number): void {
  const file = path.join(tmpdir(), `waybill-bench-${process.pid}`);
  const fd = openSync(file, 'w+');
  const buffer = Buffer.alloc(MiB);
  ftruncateSync(fd, Math.min(bytes, Math.floor(totalmem() * 0.7)));
  while (readSync(fd, buffer) > 0);
  closeSync(fd);
  rmSync(file);
}

interface Contender {
  /** Not timed. */
  prepare?: () => unknown;
  /** Timed, unless it returns its own measurement in milliseconds. */
  work: () => Promise<unknown>;
}

/** Median milliseconds of each. They take turns, so that a slow moment of the machine falls on all alike. */
export async function race<Name extends string>(runs: number, contenders: Record<Name, Contender>, warmBytes = 0) {
  const entries = Object.entries<Contender>(contenders).map(([name, contender]) => ({
    name,
    ...contender,
    times: [] as number[],
  }));
  for (let turn = 0; turn < runs; turn++) {
    for (const { prepare, work, times } of entries) {
      await prepare?.();
      // Nobody pays for what the one before left unwritten.
      execFileSync('sync');
      warmPages(warmBytes);
      const start = performance.now();
      const own = await work();
      times.push(typeof own === 'number' ? own : performance.now() - start);
    }
  }
  return Object.fromEntries(entries.map(({ name, times }) => [name, median(times)])) as Record<Name, number>;
}

export function asFastAs(work: string, ours: number, [name, theirs]: [string, number], target?: number): Row {
  const ratio = theirs / ours;
  const goal = target && { target: `${target}× or better`, met: ratio >= target };
  return {
    work,
    waybill: time(ours),
    baseline: `${name} ${time(theirs)}`,
    result: `${ratio.toFixed(2)}× as fast`,
    ...goal,
  };
}

export function timesThatOf(
  work: string,
  ours: number,
  [name, theirs]: [string, number],
  target?: number,
  show = time,
) {
  const ratio = ours / theirs;
  const goal = target && { target: `at most ${target}×`, met: ratio <= target };
  return { work, waybill: show(ours), baseline: `${name} ${show(theirs)}`, result: `${ratio.toFixed(2)}×`, ...goal };
}
