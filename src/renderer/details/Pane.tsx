import './details.css';
import { useTranslation } from 'react-i18next';
import type { Means } from '../card/offers';
import { isTask } from '../card/words';
import { Conversation } from '../conversation/Conversation';
import { useAnswer } from '../state/requests';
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
  if (value) {
    const { latest, members } = value;
    const isLone = members.length <= 1 && !startsConversation(latest);
    return isLone ? <LoneTransfer transfer={latest} means={means} /> : <Conversation {...value} means={means} />;
  }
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
