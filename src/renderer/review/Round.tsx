import { useTranslation } from 'react-i18next';
import type { Finding } from '../../core/envelope/manifest';
import type { Transfer } from '../../core/store/transfer';
import { printable, printableLine } from '../../core/text/printable';
import { Note } from '../viewer/Note';

export const SEVERITIES = ['blocker', 'major', 'minor'] as const;
const TONES = { clean: 'good', changes: 'warn', failed: 'bad', blocker: 'bad', major: 'warn', minor: 'plain' };

/** A transfer's verdict on a round of a review, with its findings, the worst first. */
export function Round({ transfer: { thread, verdict } }: { transfer: Transfer }) {
  const { t } = useTranslation();
  if (!thread || !verdict) return null;
  const groups = SEVERITIES.map((severity) => ({
    severity,
    findings: verdict.findings.filter((finding) => finding.severity === severity),
  })).filter(({ findings }) => findings.length > 0);
  const counts = groups.map(({ severity, findings }) => t(`review.count.${severity}`, { count: findings.length }));
  return (
    <div className="verdict stack tight">
      <h3 data-tone={TONES[verdict.status]}>
        {[t('review.round', { round: thread.round }), t(`review.status.${verdict.status}`), counts.join(', ')]
          .filter(Boolean)
          .join(' · ')}
      </h3>
      {verdict.summary && <Note text={verdict.summary} />}
      {groups
        .flatMap(({ findings }) => findings)
        .map((finding, index) => (
          <FindingLine key={index} finding={finding} />
        ))}
    </div>
  );
}

export function FindingLine({ finding: { severity, message, path, line } }: { finding: Finding }) {
  const { t } = useTranslation();
  return (
    <p className="prose">
      <span className="badge" data-tone={TONES[severity]}>
        {t(`review.severity.${severity}`)}
      </span>{' '}
      {path && <code className="muted">{printableLine(line ? `${path}:${line} ` : `${path} `)}</code>}
      {printable(message)}
    </p>
  );
}
