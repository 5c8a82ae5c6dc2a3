import { Check, X } from 'lucide-react';
import { useTranslation } from 'react-i18next';
import { clockWords, dateWords, isSameDay } from '../../locales/time';
import type { Work } from '../../main/status/work';
import type { Step } from './steps';

/** A step has its date unless that is the date of the step before it, or for the first, today's. */
export function Timeline({ steps, now }: { steps: Step[]; now: number }) {
  const { t, i18n } = useTranslation();
  const timeOf = (at: string, index: number) => {
    const before = steps.slice(0, index).findLast((step) => step.at)?.at;
    const isPlain = isSameDay(at, before ?? new Date(now).toISOString());
    return <time dateTime={at}>{(isPlain ? clockWords : dateWords)(i18n.language, at)}</time>;
  };
  return (
    <ol className="timeline full" aria-label={t('card.timeline')}>
      {steps.map(({ label, mark, at, detail }, index) => (
        <li key={index} data-mark={mark}>
          <span className="mark" role="img" aria-label={t(`step.mark.${mark}`)}>
            {mark === 'done' && <Check />}
            {mark === 'failed' && <X />}
          </span>
          <span className="label">{label}</span>
          <span className="muted">{at ? timeOf(at, index) : detail}</span>
        </li>
      ))}
    </ol>
  );
}

export function SmallTimeline({ steps }: { steps: Step[] }) {
  const { t } = useTranslation();
  return (
    <ol className="timeline dots" aria-label={t('card.timeline')}>
      {steps.map(({ label, mark }, index) => (
        <li key={index} data-mark={mark} title={label}>
          <span className="mark" role="img" aria-label={t(`step.mark.${mark}`)} />
          <span className="unseen">{label}</span>
        </li>
      ))}
    </ol>
  );
}

export function Progress({ work: { progress } }: { work: Work }) {
  const { t } = useTranslation();
  return (
    progress && <progress aria-label={t(`step.${progress.phase}`)} value={progress.done} max={progress.total || 1} />
  );
}
