import { ChevronRight } from 'lucide-react';
import { useTranslation } from 'react-i18next';
import type { EarlierRounds } from '../../core/store/briefing';
import { printableLine, printable } from '../../core/text/printable';
import { FindingLine } from './Round';

const FILES_SHOWN = 100;
const HOWS = ['changed', 'added', 'removed'] as const;

/** What a reviewer needs from the earlier rounds: the task, what was found, and which files differ since. */
export function Earlier({ earlier: { task, findings, since } }: { earlier: EarlierRounds }) {
  const { t } = useTranslation();
  const files = HOWS.flatMap((how) => since?.[how].map((path) => ({ how, path })) ?? []);
  const gist = [
    since && t('changes.earlier.files', { count: files.length, round: since.round }),
    t('changes.earlier.findings', { count: findings.length }),
  ];
  return (
    <div className="round">
      <details>
        <summary className="row" data-tone="info">
          <ChevronRight />
          <strong>{t('changes.earlier.title')}</strong>
          <span className="one-line">{gist.filter(Boolean).join(' · ')}</span>
        </summary>
        <div className="well stack tight">
          {task && (
            <p className="prose">
              <strong>{t('changes.earlier.task')}</strong> {printable(task)}
            </p>
          )}
          {findings.map((finding, index) => (
            <FindingLine key={index} finding={finding} />
          ))}
          {files.slice(0, FILES_SHOWN).map(({ how, path }) => (
            <p key={path}>
              <span className="badge" data-tone="plain">
                {t(`changes.tag.${how}`)}
              </span>{' '}
              <code>{printableLine(path)}</code>
            </p>
          ))}
          {files.length > FILES_SHOWN && <p className="muted">…</p>}
        </div>
      </details>
    </div>
  );
}
