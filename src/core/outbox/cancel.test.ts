import { randomBytes, randomUUID } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { invoke } from '../api';
import { createEngine } from '../create-engine';
import { pairedSides } from '../testing/sides';

test('whenever a cancel comes, what it answers is what happens', async () => {
  const { codex, hermes } = await pairedSides();
  const paths = [codex.write('plan.md', 'plan')];
  const seen = new Set<string>();
  // One more turn of the event loop each time, so that the cancel meets every step of the send.
  for (let turns = 0; !seen.has('may arrive'); turns += 1 + Math.floor(turns / 16)) {
    const transferId = randomUUID();
    const sending = codex.call('send', { paths }, { transferId }).catch(() => undefined);
    for (let turn = 0; turn <= turns; turn++) await setImmediate();
    const cancelled = await codex.call('cancel', { id: transferId });
    const sent = await sending;
    const delivered = hermes.intercept().filter(({ name }) => name.includes(transferId));
    expect(cancelled.state).toBe('cancelled');
    expect(sent !== undefined).toBe('ref' in cancelled);
    if (!cancelled.mayArrive) expect(delivered).toEqual([]);
    seen.add(cancelled.mayArrive ? 'may arrive' : sent ? 'committed' : 'never packed');
  }
  expect([...seen]).toContain('never packed');
});

test('a cancel that comes during the commit keeps the file from being delivered', async () => {
  const { codex, hermes } = await pairedSides();
  const transferId = randomUUID();
  let cancelling: Promise<unknown> | undefined;
  // A commit announces its record before the send has moved on.
  const unsubscribe = codex.engine.bus.subscribe((event) => {
    if (event.type === 'transfer')
      cancelling ??= Promise.resolve().then(() => codex.call('cancel', { id: transferId }));
  });
  const sent = await codex.call('send', { paths: [codex.write('plan.md', 'plan')] }, { transferId });
  unsubscribe();
  expect(await cancelling).toMatchObject({ state: 'cancelled', mayArrive: false });
  expect([sent.state, hermes.intercept()]).toEqual(['cancelled', []]);
});

test('another process can cancel a send that is being packed, by the ending of its ID', async () => {
  const { codex, hermes } = await pairedSides();
  const transferId = randomUUID();
  const paths = [codex.write('large.bin', randomBytes(2 ** 26))];
  const sending = codex.call('send', { paths }, { transferId }).catch((error: unknown) => error);
  await setImmediate();
  const cancelled = await invoke(createEngine(codex.engine.env), 'cancel', { id: transferId.slice(-8) });
  expect(cancelled).toEqual({ transferId, state: 'cancelled', mayArrive: false });
  expect(await sending).toMatchObject({ name: 'AbortError' });
  expect([(await codex.call('list', {})).total, hermes.intercept()]).toEqual([0, []]);
});
