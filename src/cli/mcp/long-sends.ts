import { v7 as uuid } from 'uuid';
import type { Sent } from '../../core/outbox/send';
import { forLater, unlessAborted } from '../../core/system/abort';
import type { ToolContext } from './tool';

/** A send this large gives its ID as soon as it has one. A smaller one nearly always ends first, and says more. */
const LONG_BYTES = 32 * 2 ** 20;
const LONG_SECONDS = 15;

/** The sends that outlived their calls, by ID. One that failed stays, since nothing else remembers why. */
const carryingOn = new Map<string, Promise<Sent>>();

/** Gives the finished send, or only its ID if it proves to be a long one, which then carries on. */
export async function sendOrCarryOn(
  { engine, lend }: ToolContext,
  send: (call: ToolContext['call']) => Promise<Sent>,
): Promise<Sent | string> {
  const transferId = uuid();
  let giveId: (transferId: string) => void;
  const long = new Promise<string>((resolve) => (giveId = resolve));
  let timer: NodeJS.Timeout | undefined;
  const unsubscribe = engine.bus.subscribe((event) => {
    if (!('transferId' in event) || event.transferId !== transferId) return;
    if (event.type === 'started') timer ??= setTimeout(giveId, LONG_SECONDS * 1000, transferId);
    if (event.type === 'progress' && event.total >= LONG_BYTES) giveId(transferId);
  });
  const sending = send(lend({ transferId }));
  const first = await Promise.race([sending, long]).finally(() => {
    unsubscribe();
    clearTimeout(timer);
  });
  if (typeof first === 'string') {
    carryingOn.set(first, sending);
    void forLater(sending.then(() => carryingOn.delete(first)));
  }
  return first;
}

/** Waits for a long send to end, and says whether it is still going. Throws what it failed with. */
export async function outlasts(transferId: string, seconds: number): Promise<boolean> {
  const sending = carryingOn.get(transferId);
  return !!sending && !(await unlessAborted(sending, AbortSignal.timeout(Math.ceil(seconds * 1000))));
}

export const longSendsEnded = () => Promise.allSettled(carryingOn.values());
