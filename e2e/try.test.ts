import { mkdirSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { openSide } from './support/waybill';

test('`try` shows a round trip and a task with no set-up, and leaves no trace', async () => {
  const side = openSide('newcomer');
  onTestFinished(side.close);
  const scratch = path.join(side.root, 'tmp');
  mkdirSync(scratch);
  Object.assign(side.env, { TMPDIR: scratch, TEMP: scratch, WAYBILL_HOME: undefined });
  const { status, stdout, stderr } = await side.run(['try']);
  expect([status, stderr]).toEqual([0, '']);
  expect(stdout).toMatch(
    /identity is proven[^]*\.env[^]*Arrived intact at server[^]*hash-mismatch[^]*1 change[^]*-console.log[^]*now reads: .*Hello, world[^]*stand-in[^]*waybill ask[^]*now ends: Run it with[^]*waybill init/,
  );
  expect(readdirSync(side.root, { recursive: true }).sort()).toEqual(['Downloads', 'tmp']);
});
