import type { Duplex } from 'node:stream';
import { answerAndClose, answerHead } from './http';

/** A peer that is running `wait` calls again within this time. */
const BETWEEN_CALLS_MS = 1000;
const DONE = 204;
const NOT_CALLING = 503;

/**
 * Lets this side deliver to a peer that it can't dial. The peer calls, and its connection waits here. When one of our
 * processes has something to send it borrows that connection, the peer starts to answer on it, and calls again.
 * So an upload is the same either way round, and whoever sends it hears from the peer itself that it was stored.
 */
export function createRelay(patienceMs: number) {
  const calls = new Map<Duplex, { stays: boolean; stopWaiting: () => void }>();
  const borrowers = new Set<Duplex>();
  /** Lent connections, and runs of `sendOwed`. */
  let busy = 0;
  let expected: NodeJS.Timeout | undefined;

  function expectCall(withinMs: number): void {
    clearTimeout(expected);
    expected = setTimeout(() => {
      expected = undefined;
      match();
    }, withinMs).unref();
  }

  function endWork(): void {
    busy--;
    match();
  }

  function lend(call: Duplex, borrower: Duplex): void {
    calls.get(call)?.stopWaiting();
    borrowers.delete(borrower);
    expectCall(patienceMs / 2);
    busy++;
    // A caller that stops reading also delays the borrower's close, so only its own silence shows it.
    const silence = setTimeout(() => call.destroy(), patienceMs * 1.5).unref();
    call.on('data', () => silence.refresh());
    call.once('close', () => {
      clearTimeout(silence);
      endWork();
    });
    for (const [from, to] of [
      [call, borrower],
      [borrower, call],
    ] as const) {
      from.write(answerHead(101));
      from.once('close', () => to.end(() => to.destroy()));
    }
    call.pipe(borrower).pipe(call);
  }

  function match(): void {
    for (const borrower of borrowers) {
      // The newest, since an older call may be from before the peer went to sleep.
      const call = [...calls.keys()].at(-1);
      if (call) lend(call, borrower);
      else if (!expected && borrowers.delete(borrower)) answerAndClose(borrower, NOT_CALLING);
    }
    for (const [call, { stays, stopWaiting }] of calls) {
      if (stays || busy > 0) continue;
      stopWaiting();
      answerAndClose(call, DONE);
    }
  }

  return {
    /** A call that doesn't stay is ended as soon as nothing is being sent, and `sendOwed` has finished. */
    call(socket: Duplex, { stays, sendOwed }: { stays: boolean; sendOwed?: Promise<unknown> | undefined }): void {
      const heartbeat = setInterval(() => socket.write(answerHead(102)), patienceMs / 2);
      const hangUp = () => void socket.destroy();
      function stopWaiting() {
        clearInterval(heartbeat);
        calls.delete(socket);
        socket.off('data', hangUp).off('close', stopWaiting);
        expectCall(BETWEEN_CALLS_MS);
      }
      calls.set(socket.on('data', hangUp).on('close', stopWaiting), { stays, stopWaiting });
      if (sendOwed) busy++;
      void sendOwed?.then(endWork, endWork);
      match();
    },
    borrow(socket: Duplex): void {
      borrowers.add(socket.on('close', () => borrowers.delete(socket)));
      match();
    },
  };
}
