import type { SecretLintRuleContext, SecretLintRuleCreator, SecretLintSourceCode } from '@secretlint/types';

/** Whether a text holds a token with a known prefix, such as GitHub's or OpenAI's. */
export type TokenTest = (text: string) => boolean;

/** These rules know no prefix: they find keys and passwords, which `secret-content.ts` does, or read comments. */
const OTHER_RULES = /-(privatekey|gcp|basicauth|database-connection-string|filter-comments)$/;

/** Every token has an unbroken run of this many token characters. The rules see only the lines that have one. */
const RUN = 24;
const AROUND_A_RUN = 1500;
const IS_TOKEN_CHARACTER = Uint8Array.from({ length: 256 }, (_, code) =>
  Number(/[\w+/-]/.test(String.fromCharCode(code))),
);

/** Paths and long names in code have no digit, and few capitals. */
const LOOKS_RANDOM = /\d|(?:[A-Z][^A-Z]{0,3}){6}/;

/** A hash or a UUID has no prefix, and data files are full of them. */
const IS_HEX = /^[\da-f-]+$/;

/** Tailscale's own keys, which the rule set lacks. */
const TAILSCALE_KEY = /\btskey-(api|auth|client|scim|webhook)-\w{10,}-[A-Za-z0-9]{26,}/;

/** Documentation writes `ghp_xxxxxxxx…` or `xoxb-your-token`, and `npm_config_…` is a variable. */
const isMadeUp = (token: string) =>
  token.length < RUN || /^[a-z_.-]+$/.test(token) || /(.)\1{7}|12345678|abcdefgh|example|your[_-]/i.test(token);

/** Tries each window from its end, and so skips most characters. A regular expression takes ten times as long. */
function linesWithLongRuns(text: string): string {
  const isPart = (at: number) => IS_TOKEN_CHARACTER[text.charCodeAt(at)] === 1;
  let lines = '';
  for (let start = 0; start + RUN <= text.length;) {
    let at = start + RUN - 1;
    while (at >= start && isPart(at)) at--;
    if (at < start) {
      for (at = start + RUN; at < text.length && isPart(at);) at++;
      const run = text.slice(start, at);
      if (LOOKS_RANDOM.test(run) && !IS_HEX.test(run)) {
        const lineEnd = text.indexOf('\n', at);
        at = lineEnd < 0 ? text.length : lineEnd;
        lines += `${text.slice(Math.max(text.lastIndexOf('\n', start) + 1, start - AROUND_A_RUN), at)}\n`;
      }
    }
    start = at + 1;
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
