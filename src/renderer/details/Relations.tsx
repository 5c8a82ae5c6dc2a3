import { CornerUpLeft, Forward, MessageSquareReply } from 'lucide-react';
import { useTranslation } from 'react-i18next';
import type { Transfer } from '../../core/store/transfer';
import { shortId } from '../../core/text/format';
import { titleOf } from '../../locales/phrases';
import { clockWords } from '../../locales/time';
import { useAnswer } from '../state/requests';
import { follow } from '../state/view';

/** Links between a transfer and its reply, and where else it has gone. */
export function Relations({ transfer }: { transfer: Transfer }) {
  const { t, i18n } = useTranslation();
  const { peer, inReplyTo, answeredBy, replyLabel, timeline } = transfer;
  const forwarded = timeline.findLast((entry) => entry.state === 'forwarded');
  if (!inReplyTo && !answeredBy && !forwarded) return null;
  return (
    <div className="relations row wrap small">
      {inReplyTo && <Related id={inReplyTo} as="replyTo" peer={peer} />}
      {replyLabel && replyLabel !== 'answer' && (
        <span className="badge" data-tone="warn">
          {t(`card.replyLabel.${replyLabel}`)}
        </span>
      )}
      {answeredBy && <Related id={answeredBy} as="answeredBy" peer={peer} />}
      {forwarded && (
        <span className="row muted">
          <Forward /> {t('card.forwarded', { time: clockWords(i18n.language, forwarded.at) })}
        </span>
      )}
    </div>
  );
}

/** Names the other transfer by its note or its files. One that is no longer here has only its ID, and leads nowhere. */
function Related({ id, as, peer }: { id: string; as: 'replyTo' | 'answeredBy'; peer: string }) {
  const { t } = useTranslation();
  const { value: other } = useAnswer('details', [{ id }]);
  const words = (
    <>
      {as === 'replyTo' ? <CornerUpLeft /> : <MessageSquareReply />}
      <span className="one-line">{t(`card.${as}`, { peer, title: other ? titleOf(t, other) : shortId(id) })}</span>
    </>
  );
  if (!other) return <span className="row muted">{words}</span>;
  return (
    <button type="button" className="link row" onClick={() => follow({ to: 'card', id })}>
      {words}
    </button>
  );
}
