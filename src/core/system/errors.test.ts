import { expect, it } from 'vitest';
import { problemOf } from './errors';

it.each([
  ['EFBIG', 'copyfile', 'disk-refused'],
  ['EINVAL', 'fsync', 'disk-refused'],
  ['ESTALE', 'open', 'disk-failed'],
  ['EIO', 'read', 'disk-failed'],
  ['EINVAL', 'spawn codex', 'failed'],
])('%s from %s is explained as %s', (code, syscall, explained) => {
  expect(problemOf(Object.assign(new Error(code), { code, syscall })).code).toBe(explained);
});
