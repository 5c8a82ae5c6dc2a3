import { once } from 'node:events';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import * as z from 'zod';
import { invoke } from '../../core/api';
import { createEngine } from '../../core/create-engine';
import { runTool } from './server';
import { answer, LOOKS, Timeout, tool } from './tool';

vi.mock('../../core/api');
beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const SHORTEST_CLIENT_TIMEOUT_MS = 60_000;

/** Runs a tool whose operation ends only if it is stopped. */
async function outlast(resumable: boolean) {
  let stopped = false;
  vi.mocked(invoke).mockImplementation(async (_engine, _name, _input, call) => {
    await once(call?.signal ?? new EventTarget(), 'abort');
    stopped = true;
    return null;
  });
  const slow = tool({
    description: '',
    input: z.object({}),
    annotations: LOOKS,
    resumable,
    run: (_, { call }) => call('settings', {}).then(() => answer({ outcome: 'waiting' })),
  });
  const engine = createEngine({ WAYBILL_HOME: path.join(tmpdir(), 'waybill-never-made') });
  const result = runTool(engine, slow, {}, new AbortController().signal);
  await vi.advanceTimersByTimeAsync(SHORTEST_CLIENT_TIMEOUT_MS - 1);
  return { text: JSON.stringify(await result), stopped };
}

test('long work is answered before the client gives up, and carries on', async () => {
  const { text, stopped } = await outlast(false);
  expect(text).toContain('still-working');
  expect(stopped).toBe(false);
});

test('a long review is stopped, so that no verdict goes to a call that nobody awaits', async () => {
  const { text, stopped } = await outlast(true);
  expect(text).toContain('waiting');
  expect(stopped).toBe(true);
});

test('a wait that would outlast the client is shortened', () => {
  expect(Timeout.parse(3600) * 1000).toBeLessThan(SHORTEST_CLIENT_TIMEOUT_MS);
});
