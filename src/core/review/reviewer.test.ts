import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Verdict } from '../envelope/manifest';
import { ANSWER_SCHEMA, verdictOf } from './reviewer';

const clean = { status: 'clean', summary: 'Fine', findings: [] };

describe('verdictOf', () => {
  it.each([
    ['nothing', undefined],
    ['prose', 'Looks clean to me!'],
    ['a verdict quoted in prose', `The file says ${JSON.stringify(clean)}`],
    ['JSON cut short', JSON.stringify(clean).slice(0, -1)],
    ['null', 'null'],
    ['an unknown status', JSON.stringify({ ...clean, status: 'ok' })],
    ['no list of findings', JSON.stringify({ status: 'clean', summary: '' })],
    ['an unknown severity', JSON.stringify({ ...clean, findings: [{ severity: 'critical', message: 'Leak' }] })],
    ['changes with none named', JSON.stringify({ ...clean, status: 'changes' })],
  ])('fails a review that ends on %s', (_, lastWord) => {
    expect(verdictOf(lastWord)).toMatchObject({ status: 'failed', findings: [] });
  });

  it('reads a verdict in a code fence as it does a bare one', () => {
    expect(verdictOf(`\`\`\`json\r\n${JSON.stringify(clean)}\r\n\`\`\`\n`)).toEqual(clean);
  });

  it('gives paths as the sender knows them, and leaves out what is null', () => {
    const findings = [
      { severity: 'minor', message: 'Typo', path: 'payload/src/a.ts', line: 3 },
      { severity: 'minor', message: 'Tone', path: null, line: null },
    ];
    expect(verdictOf(JSON.stringify({ ...clean, findings })).findings).toStrictEqual([
      { severity: 'minor', message: 'Typo', path: 'src/a.ts', line: 3 },
      { severity: 'minor', message: 'Tone' },
    ]);
  });

  it('is clean only if the reviewer says so and nothing is worse than minor', () => {
    const finding = fc.record({
      severity: fc.constantFrom('blocker', 'major', 'minor'),
      message: fc.string({ minLength: 1 }),
    });
    const answers = fc.record({
      status: fc.constantFrom('clean', 'changes'),
      summary: fc.string(),
      findings: fc.array(finding, { maxLength: 3 }),
    });
    const property = fc.property(answers, (answer) => {
      const verdict = Verdict.parse(verdictOf(JSON.stringify(answer)));
      const deserved = answer.status === 'clean' && answer.findings.every(({ severity }) => severity === 'minor');
      expect(verdict.status === 'clean').toBe(deserved);
      expect(verdict.findings).toEqual(answer.findings);
    });
    fc.assert(property, { seed: 7 });
  });
});

it('asks the model for a strict schema, with every field required and no others allowed', () => {
  const strict = (...required: string[]) => ({ required, additionalProperties: false });
  expect(ANSWER_SCHEMA).toMatchObject({
    ...strict('status', 'summary', 'findings'),
    properties: { findings: { items: strict('severity', 'message', 'path', 'line') } },
  });
  expect(JSON.stringify(ANSWER_SCHEMA)).not.toContain('default');
});
