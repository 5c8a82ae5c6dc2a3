import { useTranslation } from 'react-i18next';
import type { Output } from '../../core/api';
import type { Party } from '../../core/envelope/manifest';
import { printableLine } from '../../core/text/printable';
import { partyWords } from '../../locales/phrases';

/** What was recorded about a transfer: its receipt, its quarantine report, or for a sent one the envelope's hash. */
export function Receipt({ transfer }: { transfer: Output<'details'> }) {
  const { t, i18n } = useTranslation();
  const { transferId, receipt, report, identity, direction, events, dir } = transfer;
  const party = (who?: Party) => who && partyWords(t, who.name, who.node);
  const identityWords =
    report && !receipt ? t(`signature.${report.signature ?? 'unchecked'}`) : t(`details.identityIs.${identity}`);
  const words = {
    from: identity === 'unknown' ? undefined : party(receipt?.sender),
    to: direction === 'out' ? transfer.peer : party(receipt?.recipient),
    identity: direction === 'in' ? identityWords : undefined,
    // The verifier's own sentence, which only adds to the translated one above it.
    found: i18n.language === 'en' ? report?.detail : undefined,
  };
  const codes = {
    id: transferId,
    reason: report?.reason,
    expected: report?.expected,
    actual: report?.actual,
    envelope: events.findLast((entry) => 'envelopeSha256' in entry)?.envelopeSha256,
    signer: receipt?.signer,
    source: (receipt ?? report)?.source,
    renamed: Object.entries(receipt?.renamed ?? {})
      .map((names) => names.join(' → '))
      .join(', '),
    folder: dir,
  };
  const facts = Object.entries({ ...words, ...codes }) as [keyof (typeof words & typeof codes), string | undefined][];
  return (
    <dl className="facts">
      {facts.map(
        ([name, value]) =>
          value && (
            <div key={name}>
              <dt>{t(`details.${name}`)}</dt>
              <dd>{name in codes ? <code>{printableLine(value)}</code> : printableLine(value)}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
