import './details.css';
import { useId } from 'react';
import { useTranslation } from 'react-i18next';
import type { Output } from '../../core/api';
import type { Means } from '../card/offers';
import { isTask } from '../card/words';
import { useWorkingCopy } from '../changes/CopyBar';
import { ReplyBox, useReplyDraft } from '../compose/ReplyBox';
import { Conversation } from '../conversation/Conversation';
import { useAnswer } from '../state/requests';
import { useSelection } from '../state/selection';
import { useStatus } from '../state/status';
import { ProblemCallout } from '../ui/Callout';
import { Back } from './Back';
import { type Details, LoneTransfer } from './LoneTransfer';

/** With no files there is only a note to show, and with a task the answer is what the person waits for. */
const startsConversation = (transfer: Details) =>
  transfer.state !== 'quarantined' && (transfer.rootCount === 0 || isTask(transfer));

/** The selected card: a conversation, or a lone transfer with room to read its files. */
export function Pane({ id, means }: { id: string; means: Means }) {
  const { t } = useTranslation();
  const revision = useStatus((status) => status.revision);
  const { value, problem } = useAnswer('card', [{ id }], revision);
  if (value) return <OpenCard card={value} means={means} />;
  return (
    problem && (
      <div className="pane-head row">
        <Back />
        {problem.code === 'unknown-id' ? (
          <p className="muted">{t('pane.gone')}</p>
        ) : (
          <ProblemCallout problem={problem} />
        )}
      </div>
    )
  );
}

/** The reply box is outside both layouts, so that typing goes on when a second transfer makes a conversation of one. */
function OpenCard({ card, means }: { card: Output<'card'>; means: Means }) {
  const { latest, members } = card;
  const headingId = useId();
  const copy = useWorkingCopy(card);
  const draft = useReplyDraft(latest);
  const isLone = members.length <= 1 && !startsConversation(latest);
  const isReplying = useSelection((selection) => selection.replying) || !!draft;
  const shared = { means, copy, headingId };
  return (
    <article className={isLone ? 'lone' : 'conversation'} aria-labelledby={headingId}>
      {isLone ? <LoneTransfer transfer={latest} {...shared} /> : <Conversation {...card} {...shared} />}
      {(!isLone || isReplying) && latest.actions.includes('reply') && <ReplyBox {...{ latest, draft, copy }} />}
    </article>
  );
}
