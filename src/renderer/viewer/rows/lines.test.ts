import fc from 'fast-check';
import { expect, test } from 'vitest';
import { layOutJson } from './json';
import { findInLines } from './lines';
import { logLines } from './log';

test('laid-out JSON means what it did', () => {
  const property = fc.property(fc.json({ stringUnit: 'grapheme' }), (json) => {
    const ascii = json.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
    expect(JSON.parse(layOutJson(ascii))).toEqual(JSON.parse(json));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('JSON keeps its order, its repeats and its comments, and JSON Lines are laid out one by one', () => {
  expect(layOutJson('{"b":1.0,"1":"\\\\ud55c","b":2 // why\n}')).toBe(
    '{\n  "b": 1.0,\n  "1": "\\\\ud55c",\n  "b": 2 // why\n}',
  );
  expect(layOutJson('{"a":1}\r\n\r\n[]\r\n')).toBe('{\n  "a": 1\n}\n[]');
  expect(() => layOutJson('{"a":')).toThrow();
});

test('a colour lasts into later rows, and no other escape sequence shows or hides anything', () => {
  const log = logLines('\x1b]0;title\x07\x1b[31mone\n\x1b[2K\x1b[1Gtwo\x1b(B\x1b[m three\r\n');
  expect(log.rows(1, log.count)).toMatchObject([
    {
      number: 2,
      spans: [
        { text: 'two', ink: '187, 0, 0' },
        { text: ' three', ink: undefined },
      ],
    },
  ]);
  expect(findInLines(log, 'TWO three')).toEqual([1]);
  expect(findInLines(log, '31m')).toEqual([]);
});
