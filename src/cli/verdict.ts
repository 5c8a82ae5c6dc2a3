import { existsSync } from 'node:fs';
import { type Command, InvalidArgumentError } from 'commander';
import { Finding, Verdict } from '../core/envelope/manifest';
import { explain, misuse } from '../core/system/errors';
import { describeIssue, readJson } from '../core/system/json';

export interface VerdictOptions {
  verdict?: string;
  finding?: Finding[];
  note?: string;
}

/** `major: src/db.ts:40: The rollback is missing`, where the place is optional. */
export function parseFinding(typed: string): Finding {
  const [, severity, path, line, message] = /^\s*(\w+)\s*:\s*(?:([^\s:]+):(\d+):\s*)?(\S.*)$/s.exec(typed) ?? [];
  const finding = Finding.safeParse({ severity: severity?.toLowerCase(), message, path, line: line && Number(line) });
  if (finding.success) return finding.data;
  throw new InvalidArgumentError('Give "blocker|major|minor: [PATH:LINE:] MESSAGE".');
}

export const withVerdict = (command: Command) =>
  command
    .option(
      '--verdict <verdict>',
      'clean, changes or failed, with --note as its summary; or a whole verdict as JSON, or a file of it',
    )
    .option(
      '--finding <text>',
      '"blocker|major|minor: [PATH:LINE:] MESSAGE" (repeatable)',
      (typed, earlier: Finding[] | undefined) => [...(earlier ?? []), parseFinding(typed)],
    );

export function verdictOf({
  verdict,
  finding: findings = [],
  note: summary = '',
}: VerdictOptions): Verdict | undefined {
  if (verdict === undefined && findings.length > 0) throw misuse('bad-usage', '`--finding` goes with `--verdict`.');
  if (verdict === undefined) return undefined;
  const status = Verdict.shape.status.safeParse(verdict.toLowerCase()).data;
  if (status) return { status, summary, findings };

  const unreadable = (why: string) =>
    misuse('bad-verdict', `The verdict can't be read: ${why}.`, {
      fix: 'Give clean, changes or failed, or JSON in UTF-8 with `status`, `summary` and `findings`.',
    });
  const isJson = verdict.trimStart().startsWith('{');
  if (!isJson && !existsSync(verdict)) throw unreadable(`"${verdict}" is neither a verdict nor a file`);
  let json: unknown;
  try {
    json = isJson ? JSON.parse(verdict) : readJson(verdict);
  } catch (error) {
    throw unreadable(explain(error).what);
  }
  const whole = Verdict.partial({ summary: true, findings: true }).safeParse(json, { reportInput: true });
  if (!whole.success) throw unreadable(describeIssue(whole.error));
  return { summary, ...whole.data, findings: [...(whole.data.findings ?? []), ...findings] };
}
