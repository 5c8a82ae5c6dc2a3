import { CornerUpLeft, Forward, MessageSquareReply } from 'lucide-react';
import { useTranslation } from 'react-i18next';
import type { Transfer } from '../../core/store/transfer';
import { shortId } from '../../core/text/format';
import { clockWords } from '../../locales/time';
import { follow } from '../state/view';

/** Links between a transfer and its reply, and where else it has gone. */
export function Relations({ transfer }: { transfer: Transfer }) {
  const { t, i18n } = useTranslation();
  const { inReplyTo, answeredBy, replyLabel, timeline } = transfer;
  const forwarded = timeline.findLast((entry) => entry.state === 'forwarded');
  if (!inReplyTo && !answeredBy && !forwarded) return null;
  return (
    <div className="relations row wrap small">
      {inReplyTo && (
        <button type="button" className="link row" onClick={() => follow({ to: 'card', id: inReplyTo })}>
          <CornerUpLeft /> {t('card.replyTo', { id: shortId(inReplyTo) })}
        </button>
      )}
      {replyLabel && replyLabel !== 'answer' && (
        <span className="badge" data-tone="warn">
          {t(`card.replyLabel.${replyLabel}`)}
        </span>
      )}
      {answeredBy && (
        <button type="button" className="link row" onClick={() => follow({ to: 'card', id: answeredBy })}>
          <MessageSquareReply /> {t('card.answeredBy', { peer: transfer.peer, id: shortId(answeredBy) })}
        </button>
      )}
      {forwarded && (
        <span className="row muted">
          <Forward /> {t('card.forwarded', { time: clockWords(i18n.language, forwarded.at) })}
        </span>
      )}
    </div>
  );
}
