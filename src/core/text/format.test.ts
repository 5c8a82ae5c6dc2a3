import { expect, test } from 'vitest';
import { partyName } from './format';

test('a side that is named after its machine is named once', () => {
  expect(partyName({ name: 'hermes', node: 'server' })).toBe('hermes on server');
  expect(partyName({ name: 'desk', node: 'desk' })).toBe('desk');
});
