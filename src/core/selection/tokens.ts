import type { SecretLintRuleContext, SecretLintRuleCreator, SecretLintSourceCode } from '@secretlint/types';

/** Whether a text holds a token with a known prefix, such as GitHub's or OpenAI's. */
export type TokenTest = (text: string) => boolean;

/** These rules know no prefix: they find keys and passwords, which `secret-content.ts` does, or read comments. */
const OTHER_RULES = /-(privatekey|gcp|basicauth|database-connection-string|filter-comments)$/;

/** Every token has a long unbroken run. The rules see only the lines that have one, which is a small part of most text. */
const LONG_RUN = /[\w+/-]{24}/g;
const AROUND_A_RUN = 1500;

/** Tailscale's own keys, which the rule set lacks. */
const TAILSCALE_KEY = /\btskey-(api|auth|client|scim|webhook)-\w{10,}-[A-Za-z0-9]{26,}/;

/** Documentation writes `ghp_xxxxxxxx…` or `xoxb-your-token`. */
const isMadeUp = (token: string) => /(.)\1{7}|12345678|abcdefgh|example|your/i.test(token) || token.length < 24;

function linesWithLongRuns(text: string): string {
  let lines = '';
  LONG_RUN.lastIndex = 0;
  for (let run = LONG_RUN.exec(text); run; run = LONG_RUN.exec(text)) {
    const start = Math.max(text.lastIndexOf('\n', run.index) + 1, run.index - AROUND_A_RUN);
    const end = text.indexOf('\n', run.index);
    LONG_RUN.lastIndex = end < 0 ? text.length : end;
    lines += `${text.slice(start, LONG_RUN.lastIndex)}\n`;
  }
  return lines;
}

/**
 * Loads secretlint's recommended rules. They are called directly, since secretlint's own runner is asynchronous, sets
 * every rule up again for each file, and keeps a performance mark for each.
 */
export async function loadTokenTest(): Promise<TokenTest> {
  const { rules } = await import('@secretlint/secretlint-rule-preset-recommend');
  let ranges: (readonly [number, number])[] = [];
  const context = {
    createTranslator: () => () => undefined,
    report: ({ range }: { range: readonly [number, number] }) => ranges.push(range),
  } as unknown as SecretLintRuleContext;
  const scanners = (rules as SecretLintRuleCreator[])
    .filter(({ meta }) => !OTHER_RULES.test(meta.id))
    .map((rule) => rule.create(context, {}));

  return (text) => {
    const content = linesWithLongRuns(text);
    if (!content) return false;
    ranges = [];
    for (const scanner of scanners) void scanner.file?.({ content, filePath: 'file', ext: '' } as SecretLintSourceCode);
    const found = [...ranges.map((range) => content.slice(...range)), TAILSCALE_KEY.exec(content)?.[0] ?? ''];
    return !found.every(isMadeUp);
  };
}
