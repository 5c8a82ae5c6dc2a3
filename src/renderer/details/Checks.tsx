import { Check } from 'lucide-react';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { Output } from '../../core/api';
import { printableLine } from '../../core/text/printable';
import { codeWords } from '../../locales/phrases';
import { dateWords } from '../../locales/time';
import { Receipt } from './Receipt';

/** All that was checked and recorded. */
export function Checks({ transfer }: { transfer: Output<'details'> }) {
  const { t, i18n } = useTranslation();
  const { omitted, omittedCount, receipt, events } = transfer;
  return (
    <div className="reading stack loose" role="group" aria-label={t('pane.tab.checks')} tabIndex={0}>
      {omitted.length > 0 && (
        <Section title={t('details.omitted', { count: omittedCount })}>
          <ul>
            {omitted.map(({ path, why }, index) => (
              <li key={index}>
                {printableLine(path)} <span className="muted">· {codeWords(t, 'omitted', why)}</span>
              </li>
            ))}
          </ul>
        </Section>
      )}
      {!!receipt?.checks.length && (
        <Section title={t('details.checks')}>
          <ul className="checks">
            {receipt.checks.map((check) => (
              <li key={check} className="row">
                <Check /> {codeWords(t, 'check', check)}
              </li>
            ))}
          </ul>
        </Section>
      )}
      <Section title={t(transfer.report ? 'details.report' : receipt ? 'details.receipt' : 'details.record')}>
        <Receipt transfer={transfer} />
      </Section>
      <Section title={t('card.timeline')}>
        <dl className="facts">
          {events.map(({ at, event }, index) => (
            <div key={index}>
              <dt>{dateWords(i18n.language, at)}</dt>
              <dd>{t(`event.${event}`)}</dd>
            </div>
          ))}
        </dl>
      </Section>
    </div>
  );
}

function Section({ title, children }: { title: string; children: ReactNode }) {
  return (
    <section className="stack tight">
      <h3>{title}</h3>
      {children}
    </section>
  );
}
