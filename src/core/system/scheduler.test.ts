import { getEventListeners, once } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { withAnySignal } from './abort';
import { createScheduler, laneFor } from './scheduler';

const untilStopped = (signal: AbortSignal) => (signal.aborted ? Promise.resolve([]) : once(signal, 'abort'));

describe('the scheduler', () => {
  it('runs a small task while large ones fill their lane', async () => {
    const { run, stop } = createScheduler();
    for (let index = 0; index < 10; index++)
      void run({ key: `${index}`, lane: laneFor('send', 2 ** 30) }, untilStopped);
    expect(await run({ key: 'memo', lane: laneFor('send', 100) }, () => Promise.resolve('sent'))).toBe('sent');
    await stop();
  });

  it('folds any number of requests during a run into one more run', async () => {
    const { run, stop } = createScheduler();
    let runs = 0;
    const ask = () => void run({ key: 'look', lane: 'any' }, (signal) => (runs++, untilStopped(signal)));
    ask();
    await nextTurn();
    for (let index = 0; index < 5; index++) ask();
    await nextTurn();
    expect(runs).toBe(1);
    await stop();
    expect(runs).toBe(2);
  });
});

it('a signal that lasts keeps nothing of the tasks that followed it, and passes on its reason', async () => {
  const lasting = new AbortController();
  const ended = await withAnySignal([lasting.signal, undefined], (signal) => Promise.resolve(signal));
  expect(getEventListeners(lasting.signal, 'abort')).toEqual([]);
  const running = withAnySignal([lasting.signal], (signal) => untilStopped(signal).then((): unknown => signal.reason));
  lasting.abort('stop');
  expect([await running, ended.aborted]).toEqual(['stop', false]);
});
