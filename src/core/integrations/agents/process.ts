import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import { spawn } from 'cross-spawn';
import { withAnySignal } from '../../system/abort';
import { endWithThisProcess } from '../../system/descendants';
import { isUnrunnable, refused, type WaybillError } from '../../system/errors';
import { killTree } from '../../system/kill';
import { formatBytes } from '../../text/format';
import { runTimedOut } from './cut-short';
import { TITLES } from './known';
import { agentMissing, type Launch, timerMs } from './program';

const OUTPUT_BYTES = 16 * 2 ** 20;
const ERROR_CHARACTERS = 64_000;
/** What a program leaves running in the background may hold its pipes open for good. */
const DRAIN_MS = 2000;
/** On a busy machine Hermes Agent takes some seconds to save its session and leave. */
const GRACE_MS = 6000;

/** Where and for how long a program runs. */
export interface Setting extends Launch {
  cwd: string;
  signal?: AbortSignal;
}

interface Invocation extends Setting {
  args: string[];
  input?: string;
  /** What it prints is not wanted, and so has no limit. */
  dropOutput?: boolean;
  /** Hears all that it printed, however it ended. */
  onEnd?: (printed: { stdout: string; stderr: string }) => void;
}

/** How one kind of program is reported. `detail` goes on from its name: "ended with status 1." */
export interface Failures {
  missing: (command: string) => WaybillError;
  failed: (detail: string) => WaybillError;
}

/** Runs a program to its end, with no shell. `ending` is set unless its status was 0. */
export async function runProgram({ command, args, env, cwd, ...run }: Invocation, { missing, failed }: Failures) {
  run.signal?.throwIfAborted();
  // A process group of its own, so that stopping it also stops what it started.
  const detached = process.platform !== 'win32';
  const child = spawn(command, args, { env, cwd, detached, windowsHide: true });
  const dismissGuard = endWithThisProcess(child);
  const exited = new Promise((resolve) => child.on('exit', resolve).on('error', resolve));
  const closed = new Promise((resolve) => child.on('close', resolve));
  const tooMuch = new AbortController();
  const output: Buffer[] = [];
  let bytes = 0;
  let stderr = '';
  child.stdout.on('data', (chunk: Buffer) => {
    if (run.dropOutput) return;
    if ((bytes += chunk.length) > OUTPUT_BYTES) tooMuch.abort();
    else output.push(chunk);
  });
  child.stderr.setEncoding('utf8').on('data', (chunk: string) => (stderr = (stderr + chunk).slice(-ERROR_CHARACTERS)));
  // A program needn't read its input.
  child.stdin.on('error', () => undefined).end(run.input);

  const within = (ms: number, event: Promise<unknown>) => Promise.race([event, sleep(ms, undefined, { ref: false })]);
  const printed = () => ({ stdout: Buffer.concat(output).toString(), stderr });

  const timeout = AbortSignal.timeout(timerMs(run.timeoutSeconds));
  try {
    await withAnySignal([run.signal, timeout, tooMuch.signal], (signal) => once(child, 'exit', { signal }));
    await within(DRAIN_MS, closed);
    tooMuch.signal.throwIfAborted();
  } catch (error) {
    killTree(child, 'SIGTERM', { detached });
    await within(GRACE_MS, exited);
    killTree(child, 'SIGKILL', { detached });
    await within(DRAIN_MS, closed);
    if (tooMuch.signal.aborted) throw failed(`printed more than ${formatBytes(OUTPUT_BYTES)}.`);
    if (timeout.aborted) throw runTimedOut(run.timeoutSeconds);
    throw isUnrunnable(error) ? missing(command) : error;
  } finally {
    for (const pipe of [child.stdout, child.stderr]) pipe.destroy();
    dismissGuard();
    run.onEnd?.(printed());
  }
  const ending = child.exitCode === 0 ? undefined : (child.signalCode ?? `status ${String(child.exitCode)}`);
  return { ...printed(), ending };
}

export function endedWith(ending: string, said: string): string {
  const words = stripVTControlCharacters(said).trim().slice(-500).replace(/\.$/, '');
  return `ended with ${ending}${words && `, saying: ${words}`}.`;
}

/** For the two agents that are run as a command line. */
export const failuresOf = (agent: 'hermes' | 'claude'): Failures => ({
  missing: (command) => agentMissing(agent, command),
  failed: (detail) =>
    refused('agent-failed', `${TITLES[agent]} ${detail}`, {
      fix: `Check that \`${agent}\` works in a terminal.`,
      params: { title: TITLES[agent], agent, detail },
    }),
});
