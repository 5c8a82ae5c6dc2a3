import { useTranslation } from 'react-i18next';
import type { Transfer } from '../../core/store/transfer';
import { printableLine } from '../../core/text/printable';
import { noReplyWords, reasonWords, refusalWords } from '../../locales/phrases';
import { act } from '../state/requests';
import { Button } from '../ui/Button';
import { Callout, ProblemCallout } from '../ui/Callout';

/** An ack normally comes within a second or two, and until then there is nothing to explain. */
const ACK_GRACE_MS = 20_000;
const NAMES_SHOWN = 6;

/** A rule that failed here, with the way to run it again, or the peer's word that no reply is coming. */
function RuleTrouble({ transfer: { ref, direction, peer, payloadDir, jobs, noReply } }: { transfer: Transfer }) {
  const { t } = useTranslation();
  if (direction === 'out') {
    return noReply && <Callout tone="bad" lead={t('card.noReply.lead', { peer })} text={noReplyWords(t, noReply)} />;
  }
  const problem = jobs?.find((job) => job.problem)?.problem;
  const again = noReply || jobs?.[0]?.job === 'rule';
  const rerun = payloadDir && again && <Button onPress={() => act('rerun', { id: ref })}>{t('card.rerun')}</Button>;
  if (problem) return <ProblemCallout problem={problem}>{rerun}</ProblemCallout>;
  return (
    noReply?.code === 'automatic' && (
      <Callout tone="plain" lead={t('card.ruleSkipped')}>
        {rerun}
      </Callout>
    )
  );
}

/** Says in plain words what went wrong, or what is still not known. */
export function Trouble({ transfer, now }: { transfer: Transfer; now: number }) {
  const { t } = useTranslation();
  const { peer, refusal, rejection, problem, sending, timeline, editedDir } = transfer;
  const { state, plain, sentAs = [] } = transfer;
  const handedOffAt = timeline.findLast((entry) => entry.state === 'handedOff')?.at;
  const unacknowledged = state === 'handedOff' && !plain && handedOffAt && now - Date.parse(handedOffAt) > ACK_GRACE_MS;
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
          text={rejection.damaged ? t('card.retryHelps') : reasonWords(t, rejection.reason)}
        />
      )}
      {state === 'cancelled' && transfer.mayArrive && !sending && (
        <Callout tone="warn" lead={t('card.mayArrive.lead')} text={t('card.mayArrive.text', { peer })} />
      )}
      {plain && state === 'handedOff' && (
        <Callout tone="plain" lead={t('plain.final.lead')} text={t('plain.final.text', { peer })} />
      )}
      {sentAs.length > 0 && (
        <Callout
          tone="plain"
          lead={t('plain.sentAs')}
          text={
            sentAs
              .slice(0, NAMES_SHOWN)
              .map(({ path, name }) => `${printableLine(path) || t('plain.note')} → ${name}`)
              .join(', ') + (sentAs.length > NAMES_SHOWN ? ', …' : '')
          }
        />
      )}
      {unacknowledged && !sending && (
        <Callout tone="warn" lead={t('card.noAck.lead', { peer })} text={t('card.noAck.text')} />
      )}
      {problem && <ProblemCallout problem={problem} />}
      <RuleTrouble transfer={transfer} />
    </>
  );
}
