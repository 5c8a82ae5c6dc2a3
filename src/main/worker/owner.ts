import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { shell, utilityProcess } from 'electron';
import type { Input, OperationName, Output } from '../../core/api';
import { pauseAfter } from '../../core/system/back-off';
import type { Call } from '../../core/system/call';
import { notYet } from '../../core/system/errors';
import { type IpcResult, valueOf } from '../ipc/outcome';
import { builtFile, log } from '../places';
import { type MainMethods, openChannel, type WorkerMethods, type WorkerNews } from './channel';

const PATIENCE_MS = 3000;
const CRASHES_TO_REPORT = 3;
const restartDelay = (crashesInARow: number) => pauseAfter(crashesInARow, { firstMs: 200, longestMs: 10_000 });

/** `restarted`: a new worker is up, and whatever was drawn from the last one may be stale. `failing`: none stays up. */
export type WorkerEvent = WorkerNews | { type: 'restarted' } | { type: 'failing' };

const listeners: ((event: WorkerEvent) => void)[] = [];
const emit = (event: WorkerEvent) => listeners.forEach((listener) => listener(event));
export const onWorkerEvent = (listener: (event: WorkerEvent) => void) => void listeners.push(listener);

let current: ReturnType<typeof spawn> | undefined;
let crashesInARow = 0;

function fork(trialDir: string | undefined, stopping: AbortSignal) {
  const child = utilityProcess.fork(builtFile('worker.cjs'), [], {
    serviceName: 'Waybill engine',
    env: { ...process.env, WAYBILL_CLI: builtFile('..', 'cli', 'waybill.cjs') },
  });
  const channel = openChannel<MainMethods, WorkerMethods>((message) => child.postMessage(message));
  const startedAt = Date.now();
  let ended = false;

  channel.addMethod('event', emit);
  channel.addMethod('trash', ({ dir }) => shell.trashItem(dir));
  child.on('message', (message) => void channel.receiveAndSend(message));
  const exited = once(child, 'exit').then(([code]) => {
    ended = true;
    emit({ type: 'waits', waits: [] });
    if (!stopping.aborted) {
      log(`The worker ended with status ${String(code)}; starting another.`);
      crashesInARow = Date.now() - startedAt < 60_000 ? crashesInARow + 1 : 0;
      if (crashesInARow >= CRASHES_TO_REPORT) emit({ type: 'failing' });
      const pause = (signal: AbortSignal) => sleep(restartDelay(crashesInARow), undefined, { signal });
      current = spawn(trialDir, pause);
    }
    channel.rejectAllPendingRequests('The worker ended.');
  });

  const watching = Promise.resolve(channel.request('watch', { trialDir }));
  // One that can't watch can still say why. One that has ended would leave a request unanswered for ever.
  const ready = watching
    .catch((error: unknown) => log(`The worker could not start watching: ${String(error)}`))
    .then(() => {
      if (ended) return undefined;
      emit({ type: 'restarted' });
      return channel;
    });
  async function stop() {
    await Promise.race([channel.request('stop', undefined), sleep(PATIENCE_MS)]).catch(() => undefined);
    // A process that has not started yet can't be killed.
    if (!child.kill()) child.once('spawn', () => child.kill());
    await exited;
  }
  return { watching, ready, stop };
}

/** A worker that can be stopped at any moment: while it waits its turn, while it starts, or while it runs. */
function spawn(trialDir: string | undefined, turn: (signal: AbortSignal) => Promise<void>) {
  const stopping = new AbortController();
  const { signal } = stopping;
  const forked = Promise.allSettled([turn(signal)]).then(() => (signal.aborted ? undefined : fork(trialDir, signal)));
  async function stop() {
    stopping.abort();
    await (await forked)?.stop();
  }
  return { forked, stop };
}

/** Starts the engine, in place of any that is running. With `trialDir` it is a scratch one in that folder. */
export async function startWorker(trialDir?: string): Promise<void> {
  current = spawn(trialDir, stopWorker);
  await (
    await current.forked
  )?.watching;
}

export async function stopWorker(): Promise<void> {
  const stopped = current;
  current = undefined;
  await stopped?.stop();
}

const readyChannel = async () => (await current?.forked)?.ready;

export async function rescan(): Promise<void> {
  (await readyChannel())?.notify('rescan', undefined);
}

async function answerTo(request: PromiseLike<IpcResult<unknown>> | undefined): Promise<unknown> {
  const outcome = await request?.then(undefined, () => undefined);
  if (outcome) return valueOf(outcome);
  throw notYet('engine-restarted', 'Waybill’s engine stopped before it finished, and has been started again.', {
    fix: 'Check the list before you try again.',
  });
}

/** Runs one of the engine's operations in the worker, waiting for it if it is restarting. Long lists of files are cut. */
export const call = async <N extends OperationName>(
  name: N,
  input: Input<N>,
  context?: Pick<Call, 'transferId' | 'transferIds'>,
) => answerTo((await readyChannel())?.request('invoke', { name, input, ...context })) as Promise<Output<N>>;
