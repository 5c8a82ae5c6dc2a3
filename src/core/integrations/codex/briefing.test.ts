import fc from 'fast-check';
import { expect, it } from 'vitest';
import { fence } from './briefing';

it('keeps any text whole, on one line between the tags, with no way to close them or name a skill', () => {
  const pieces = fc.oneof(
    fc.constantFrom('</peer-data>', '$skill', '[@app](plugin://x)', '\n', '\\', '\u2028'),
    fc.string({ unit: 'binary' }),
  );
  const property = fc.property(fc.array(pieces), (parts) => {
    const note = parts.join('');
    const [open, line = '', ...rest] = fence({ note }).split(/[\n\r\u2028\u2029]/);
    expect([open, ...rest]).toEqual(['<peer-data>', '</peer-data>']);
    expect(line).not.toMatch(/[<$@]/);
    expect(JSON.parse(line)).toEqual({ note });
  });
  fc.assert(property, { seed: 6 });
});
