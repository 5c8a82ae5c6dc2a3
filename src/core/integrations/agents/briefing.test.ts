import fc from 'fast-check';
import { expect, it } from 'vitest';
import type { Transfer } from '../../store/transfer';
import { arrivalPrompt, fence } from './briefing';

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

it('keeps a rule’s prompt short however much the peer sends, and says when the note is cut', () => {
  const text = (most: number) =>
    fc.tuple(fc.constantFrom('a', '$', '"', '한', '😀'), fc.nat(most)).map(([unit, count]) => unit.repeat(count));
  const property = fc.property(text(16_000), text(250), fc.nat(100_000), (note, path, fileCount) => {
    const files = Array<object>(fileCount).fill({ path: `f${path}` });
    const transfer = { transferId: 'id', peer: 'codex', identity: 'proven', dir: '/x', note, files, fileCount };
    const prompt = arrivalPrompt(transfer as Transfer, { prompt: '--help', earlier: [] }, false);
    expect(prompt.length).toBeLessThan(10_000);
    expect(prompt).toMatch(/^Waybill.*transfer id.*\n--help$/s);
    const data = JSON.parse(/^<peer-data>\n(.*)$/m.exec(prompt)?.[1] ?? '') as Transfer & { noteIsCut?: true };
    expect(note.startsWith(data.note ?? '-')).toBe(true);
    expect(data.noteIsCut ?? false).toBe(data.note !== note);
    expect(data.files.length > 0).toBe(fileCount > 0);
  });
  fc.assert(property, { seed: 6, numRuns: 30 });
});
