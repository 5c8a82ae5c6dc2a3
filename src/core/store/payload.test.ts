import { readFileSync, statSync, utimesSync } from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';
import { startEngine } from '../testing/sides';
import { markDownloaded } from './payload';

it("writes Windows' Internet zone on every file, and keeps its time", async () => {
  const { root, write, engine } = await startEngine('hermes', 'server');
  const file = write('payload/deep/setup.exe', 'MZ');
  utimesSync(file, 1e9, 1e9);
  await markDownloaded(path.join(root, 'payload'), engine.log, 'win32');
  expect(readFileSync(`${file}:Zone.Identifier`, 'utf8')).toBe('[ZoneTransfer]\r\nZoneId=3\r\n');
  expect(statSync(file).mtimeMs).toBe(1e12);
});
