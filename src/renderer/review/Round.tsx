import { ChevronRight } from 'lucide-react';
import { useTranslation } from 'react-i18next';
import type { Output } from '../../core/api';
import type { Finding } from '../../core/envelope/manifest';
import { printableLine, printable } from '../../core/text/printable';
import { showTab } from '../state/selection';

export const SEVERITIES = ['blocker', 'major', 'minor'] as const;
const TONES = { clean: 'good', changes: 'warn', failed: 'bad', blocker: 'bad', major: 'warn', minor: 'plain' };

interface Props {
  round: Output<'thread'>['rounds'][number];
  unfolded: boolean;
}

/** One line for the round's verdict, which unfolds into its findings, the worst first. */
export function Round({ round: { round, transferId, verdict }, unfolded }: Props) {
  const { t } = useTranslation();
  const groups = SEVERITIES.map((severity) => ({
    severity,
    findings: verdict?.findings.filter((finding) => finding.severity === severity) ?? [],
  })).filter(({ findings }) => findings.length > 0);
  const counts = groups.map(({ severity, findings }) => t(`review.count.${severity}`, { count: findings.length }));
  const gist = counts.join(', ') || (verdict?.summary && `“${printableLine(verdict.summary.slice(0, 200))}”`);
  return (
    <li className="round">
      <details open={unfolded}>
        <summary className="row" data-tone={verdict ? TONES[verdict.status] : 'plain'}>
          <ChevronRight />
          <strong>{t('review.round', { round })}</strong>
          <span className="one-line">
            {[t(`review.status.${verdict?.status ?? 'waiting'}`), gist].filter(Boolean).join(' · ')}
          </span>
        </summary>
        <div className="well stack">
          {verdict?.summary && <p className="prose">{printable(verdict.summary)}</p>}
          {groups
            .flatMap(({ findings }) => findings)
            .map((finding, index) => (
              <FindingLine key={index} finding={finding} />
            ))}
          <button type="button" className="link small" onClick={() => showTab('files', transferId)}>
            {t('review.files')}
          </button>
        </div>
      </details>
    </li>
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
