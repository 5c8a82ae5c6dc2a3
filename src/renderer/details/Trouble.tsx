import { useTranslation } from 'react-i18next';
import type { Transfer } from '../../core/store/transfer';
import { reasonWords, refusalWords } from '../../locales/phrases';
import { Callout, ProblemCallout } from '../ui/Callout';

/** An ack normally comes within a second or two, and until then there is nothing to explain. */
const ACK_GRACE_MS = 20_000;

/** Says in plain words what went wrong, or what is still not known. */
export function Trouble({ transfer, now }: { transfer: Transfer; now: number }) {
  const { t } = useTranslation();
  const { peer, refusal, rejection, problem, jobs = [], sending, timeline, editedDir } = transfer;
  const { state } = transfer;
  const handedOffAt = timeline.findLast((entry) => entry.state === 'handedOff')?.at;
  const unacknowledged = state === 'handedOff' && handedOffAt && now - Date.parse(handedOffAt) > ACK_GRACE_MS;
  const refused = refusal && refusalWords(t, refusal, peer);
  return (
    <>
      {refused && (
        <Callout
          tone={refusal.reason === 'manual' ? 'plain' : 'bad'}
          lead={refused.lead}
          text={[refused.text, transfer.peerTold && t('card.peerTold', { peer })].filter(Boolean).join(' ')}
        />
      )}
      {editedDir && <Callout tone="info" lead={t('card.editsKept')} text={t('card.editsAt', { dir: editedDir })} />}
      {rejection && state === 'rejected' && !sending && (
        <Callout
          tone="bad"
          lead={t(rejection.damaged ? 'card.arrivedDamaged' : 'card.rejected', { peer })}
          text={rejection.damaged ? t('card.retryMends') : reasonWords(t, rejection.reason)}
        />
      )}
      {state === 'cancelled' && transfer.mayArrive && !sending && (
        <Callout tone="warn" lead={t('card.mayArrive.lead')} text={t('card.mayArrive.text', { peer })} />
      )}
      {unacknowledged && !sending && (
        <Callout tone="warn" lead={t('card.noAck.lead', { peer })} text={t('card.noAck.text')} />
      )}
      {problem && <ProblemCallout problem={problem} />}
      {jobs.map(({ job, problem }) => problem && <ProblemCallout key={job} problem={problem} />)}
    </>
  );
}
