import { CornerUpLeft, Forward } from 'lucide-react';
import { useTranslation } from 'react-i18next';
import type { Transfer } from '../../core/store/transfer';
import { shortId } from '../../core/text/format';
import { clockWords } from '../../locales/time';

/** What a transfer answers, where the pane doesn't show that, and where else it has gone. */
export function Relations({ transfer, isAlone }: { transfer: Transfer; isAlone: boolean }) {
  const { t, i18n } = useTranslation();
  const { inReplyTo, replyLabel = 'answer', thread, timeline } = transfer;
  const forwarded = timeline.findLast((entry) => entry.state === 'forwarded');
  const answered = isAlone && inReplyTo;
  // A second reply is ordinary in a conversation. Only a review takes one answer and no more.
  const label = replyLabel !== 'answer' && (isAlone || thread) && replyLabel;
  if (!answered && !label && !forwarded) return null;
  return (
    <div className="relations row wrap small">
      {answered && (
        <span className="row muted">
          <CornerUpLeft /> {t('card.replyTo', { id: shortId(answered) })}
        </span>
      )}
      {label && (
        <span className="badge" data-tone="warn">
          {t(`card.replyLabel.${label}`)}
        </span>
      )}
      {forwarded && (
        <span className="row muted">
          <Forward /> {t('card.forwarded', { time: clockWords(i18n.language, forwarded.at) })}
        </span>
      )}
    </div>
  );
}
