import { Ellipsis } from 'lucide-react';
import { useState } from 'react';
import { useTranslation } from 'react-i18next';
import { shortId } from '../../core/text/format';
import { printableLine } from '../../core/text/printable';
import { requestWords } from '../../locales/phrases';
import { dateWords, durationWords, momentWords } from '../../locales/time';
import { type Means, offersFor } from '../card/offers';
import { markOpened } from '../card/reading';
import { needsWatching, standingOf } from '../card/standing';
import { stepsOf } from '../card/steps';
import { Progress, SmallTimeline, Timeline } from '../card/Timeline';
import { isClaimed, isTask, noteOf, whoWords } from '../card/words';
import { ApplyActions } from '../changes/ApplyActions';
import { ChangeList } from '../changes/ChangeList';
import { ChangesTrouble } from '../changes/Changes';
import { useChanges } from '../changes/use-changes';
import { ActionButtons, menuItems } from '../details/Actions';
import type { Details } from '../details/LoneTransfer';
import { Receipt } from '../details/Receipt';
import { Relations } from '../details/Relations';
import { Trouble } from '../details/Trouble';
import { Earlier } from '../review/Earlier';
import { Round } from '../review/Round';
import { useClock } from '../state/clock';
import { useCodex } from '../state/conversations';
import { useAnswer } from '../state/requests';
import { showTab } from '../state/selection';
import { useStatus, useWork } from '../state/status';
import { Callout } from '../ui/Callout';
import { Menu } from '../ui/Menu';
import { useTurn } from '../ui/turn';
import { Note } from '../viewer/Note';
import { FileList } from './FileList';
import { RunLine } from './RunLine';

interface Props {
  means: Means;
  /** It is the whole conversation so far. */
  isAlone: boolean;
}

/** One transfer of a conversation, and under it the run that it has set off. */
export function TransferCard({ id, ...props }: Props & { id: string }) {
  const revision = useStatus((status) => status.revision);
  const { value: transfer } = useAnswer('details', [{ id }], revision);
  const hasTurn = useTurn(!!transfer);
  return (
    hasTurn &&
    transfer && (
      <>
        <Drawn transfer={transfer} {...props} />
        <RunLine transfer={transfer} />
      </>
    )
  );
}

function Drawn({ transfer, means, isAlone }: Props & { transfer: Details }) {
  const { t, i18n } = useTranslation();
  const { ref, transferId, direction, peer, at, unread, workedSeconds, request } = transfer;
  const now = useClock(10_000);
  const work = useWork(transferId);
  const changes = useChanges(transfer);
  const codex = useCodex(transfer);
  const [isUnfolded, setUnfolded] = useState(false);

  const steps = stepsOf(t, transfer, work);
  // A run that is under way has a line of its own, and the card says only how far the transfer got.
  const run = transfer.run?.state === 'failed' || transfer.run?.state === 'stopped' ? transfer.run : undefined;
  const standing = standingOf(t, { ...transfer, run, inReplyTo: undefined }, steps, now);
  const who = direction === 'out' ? t('conversation.you') : isClaimed(transfer) ? whoWords(t, transfer) : peer;
  const isLoneNote = isAlone && !isTask(transfer);
  const { start, end, menu } = offersFor(transfer, means, isLoneNote ? 'alone' : 'conversation');
  const showsTimeline = isUnfolded || needsWatching(transfer);
  const hasButtons =
    isLoneNote ||
    start.length > 0 ||
    (showsTimeline && end.length > 0) ||
    (!!changes?.fate && (changes.fate !== 'included' || changes.isPicked));
  const note = transfer.verdict ? '' : noteOf(transfer);
  return (
    <div
      className="transfer stack"
      role="group"
      aria-label={`${printableLine(who)} ${shortId(transferId)}`}
      data-direction={direction}
      onClick={({ target }) => !(target as Element).closest('.menu, [popovertarget]') && void markOpened(transfer)}
    >
      <div className="transfer-head row wrap">
        <div className="row who">
          {unread && <span className="dot" data-tone="info" role="img" aria-label={t('card.new')} />}
          <strong className="one-line">{printableLine(who)}</strong>
          <span className="muted small one-line">
            <time dateTime={at} title={dateWords(i18n.language, at)}>
              {momentWords(i18n.language, at, now)}
            </time>
            {workedSeconds !== undefined && ` · ${t('run.worked', { time: durationWords(t, workedSeconds) })}`}
          </span>
        </div>
        <div className="row small">
          <div className="unfold row">
            <button
              type="button"
              className="standing one-line"
              data-tone={standing.tone}
              title={t('conversation.unfold')}
              aria-expanded={isUnfolded}
              onClick={() => setUnfolded(!isUnfolded)}
            >
              {standing.text}
            </button>
            {!showsTimeline && <SmallTimeline steps={steps} />}
          </div>
          <code className="muted">{shortId(transferId)}</code>
          <Menu
            className="button quiet icon"
            aria-label={t('action.more')}
            items={menuItems(t, transfer, hasButtons ? menu : [...menu, ...end])}
          >
            <Ellipsis />
          </Menu>
        </div>
      </div>
      <Relations transfer={transfer} isAlone={isAlone} />
      {note && <Note text={note} />}
      {request && <p>{requestWords(t, request)}</p>}
      <Round transfer={transfer} />
      {transfer.earlier && <Earlier earlier={transfer.earlier} />}
      {transfer.unfinished && transfer.rootCount > 0 && <Callout tone="warn" lead={t('run.unfinished')} />}
      {changes?.isListed ? <ChangeList {...{ transfer, changes }} /> : <FileList {...{ transfer, changes }} />}
      {changes?.fate === 'open' && <ChangesTrouble {...{ transfer, changes }} />}
      {(codex.hasTalked || codex.isWorking) && (
        <button type="button" className="link" onClick={() => showTab(ref, 'codex')}>
          {codex.isWorking ? `Codex · ${t(`codex.state.${codex.state}`)}` : t('codex.log')}
        </button>
      )}
      {showsTimeline && <Timeline steps={steps} now={now} />}
      {work && <Progress work={work} />}
      <Trouble transfer={transfer} now={now} />
      {isUnfolded && (
        <div className="well stack tight small">
          <Receipt transfer={transfer} />
          <button type="button" className="link" onClick={() => showTab(ref, 'checks')}>
            {t('pane.allChecks')}
          </button>
        </div>
      )}
      {hasButtons && (
        <ActionButtons {...{ transfer, start, end }} isLed={direction === 'in'}>
          {changes && <ApplyActions {...{ transfer, changes }} />}
        </ActionButtons>
      )}
    </div>
  );
}
