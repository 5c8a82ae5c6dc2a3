import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, it, onTestFinished } from 'vitest';
import { openBus } from './bus';

it("hears another bus's events once and in order, across a rotation, and none from before it listened", async () => {
  const dir = mkdtempSync(path.join(tmpdir(), 'waybill-bus-'));
  const file = path.join(dir, 'events');
  const speaker = openBus(file);
  const listener = openBus(file);
  speaker.publish({ type: 'paired', peer: 'too early' });
  const heard: number[] = [];
  const unsubscribe = listener.subscribe((event) => heard.push(event.type === 'paired' ? parseInt(event.peer) : NaN));
  onTestFinished(() => {
    unsubscribe();
    rmSync(dir, { recursive: true });
  });

  const numbers = Array.from({ length: 150 }, (_, index) => index);
  speaker.announce({ type: 'setup' });
  for (const number of numbers) {
    speaker.publish({ type: 'paired', peer: String(number).padEnd(10_000) });
    await nextTurn();
  }
  await expect.poll(() => heard).toEqual(numbers);
  expect(existsSync(`${file}.1`)).toBe(true);
});
