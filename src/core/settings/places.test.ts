import { mkdirSync, readFileSync, rmdirSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { treeOf } from '../../../e2e/support/waybill';
import { put, scratch } from '../transport/testing/scratch';
import { moveConfig } from './places';

function inAppData() {
  const from = scratch();
  const to = path.join(scratch(), '.config/waybill');
  for (const file of ['settings.json', 'secrets/key.pem', 'secrets/trust.json']) put(path.join(from, file), file);
  return { from, to, files: treeOf(from) };
}

test('a move out of AppData that is cut off loses nothing, and the next one finishes it', () => {
  const { from, to, files } = inAppData();
  const obstacle = path.join(to, 'secrets/trust.json');
  mkdirSync(obstacle, { recursive: true });
  expect(() => moveConfig(from, to)).toThrow();
  expect(treeOf(from)).toEqual(files);
  rmdirSync(obstacle);
  moveConfig(from, to);
  expect([treeOf(from), treeOf(to)]).toEqual([{}, files]);
});

test('settings that are already in the new place are kept, and so are the old ones', () => {
  const { from, to, files } = inAppData();
  const newer = put(path.join(to, 'settings.json'), 'newer');
  moveConfig(from, to);
  expect([treeOf(from), readFileSync(newer, 'utf8')]).toEqual([files, 'newer']);
});
