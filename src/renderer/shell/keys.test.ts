import { expect, test } from 'vitest';
import { commandOf, type Key } from './keys';

const pressing = (key: string, code: string, more: Partial<Key> = {}) =>
  commandOf({ key, code, ctrlKey: true, metaKey: true, shiftKey: false, altKey: false, ...more });

test('a key goes by its letter, or by its place where it has no Latin one', () => {
  expect(pressing('ㄱ', 'KeyR')).toBe('reply');
  expect(pressing('a', 'KeyQ')).toBeUndefined();
  expect(pressing('z', 'KeyW')).toBe('undo');
  expect(pressing('à', 'Digit0')).toBe('actualSize');
  expect(pressing('/', 'Digit7', { shiftKey: true })).toBe('keys');
});

test('Shift makes another command of a letter, Caps Lock doesn’t, and AltGr only types', () => {
  expect(pressing('O', 'KeyO', { shiftKey: true })).toBe('open');
  expect(pressing('O', 'KeyO')).toBe('sendFiles');
  expect(pressing('ś', 'KeyS', { altKey: true })).toBeUndefined();
});
