import './review.css';
import type { ComponentProps } from 'react';
import { useTranslation } from 'react-i18next';
import type { Transfer } from '../../core/store/transfer';
import { titleOf } from '../../locales/phrases';
import type { Work } from '../../main/status/work';
import { Actions, MoreActions } from '../card/Actions';
import { Frame } from '../card/Frame';
import { Previews } from '../card/Previews';
import { Timeline } from '../card/Timeline';
import { Trouble } from '../card/Trouble';
import { stepsOf } from '../card/steps';
import { CodexPanel } from '../codex/CodexPanel';
import { act, useAnswer } from '../state/requests';
import { useStatus } from '../state/status';
import { openSheet } from '../state/view';
import { Button } from '../ui/Button';
import { Round } from './Round';

interface Props extends ComponentProps<'article'> {
  /** The newest transfer of the thread: a request or a verdict, from either side. */
  latest: Transfer;
  ago: string;
  now: number;
  work?: Work;
}

const isClaimed = ({ direction, identity }: Transfer) => direction === 'in' && identity !== 'proven';

export function ReviewCard({ latest, ago, now, work, ...article }: Props) {
  const { t } = useTranslation();
  const revision = useStatus((status) => status.revision);
  const { value: thread } = useAnswer('thread', [{ id: latest.ref }], revision);
  const { value: first } = useAnswer('details', [{ id: thread?.rounds[0]?.transferId ?? latest.ref }]);
  const { peer, replyLabel } = latest;
  const last = thread?.rounds.at(-1);
  const round = last?.round ?? latest.thread?.round;
  const toAnswer = thread?.role === 'reviewer' && thread.turn === 'ours' ? last : undefined;
  const awaited = thread?.role === 'lead' && thread.turn === 'theirs' && !latest.sending ? last : undefined;
  const settled = !!last?.verdict && !latest.sending && latest.state !== 'rejected';
  return (
    <Frame
      icon="review"
      heading={t('review.title', { title: titleOf(t, first ?? latest) })}
      badge={
        thread && (
          <span className="badge" data-tone={thread.turn === 'ours' ? 'info' : 'plain'}>
            {t(`review.turn.${thread.turn}`, { peer })}
          </span>
        )
      }
      facts={[
        t([first ?? latest, latest].some(isClaimed) ? 'card.claimsFrom' : 'review.with', { peer }),
        thread?.maxRounds ? t('review.roundOf', { round, max: thread.maxRounds }) : t('review.roundNow', { round }),
        ago,
      ]}
      transferId={latest.thread?.id ?? latest.transferId}
      menu={<MoreActions transfer={latest} />}
      {...article}
    >
      <ol className="stack tight">
        {thread?.rounds.map((each) => (
          <Round key={each.transferId} round={each} />
        ))}
      </ol>
      {replyLabel && replyLabel !== 'answer' && (
        <p className="muted small">{t('review.setAside', { label: t(`card.replyLabel.${replyLabel}`) })}</p>
      )}
      {!settled && <Timeline steps={stepsOf(t, latest, work)} work={work} />}
      <Trouble transfer={latest} now={now} />
      {toAnswer?.transferId === latest.transferId && <Previews transfer={latest} />}
      {latest.direction === 'in' && <CodexPanel transfer={latest} />}
      <Actions transfer={latest}>
        {toAnswer && (
          <Button
            look="primary"
            onPress={async () => {
              await act('read', { id: toAnswer.transferId });
              openSheet({ kind: 'verdict', id: toAnswer.transferId });
            }}
          >
            {t('review.answer')}
          </Button>
        )}
        {awaited && <Button onPress={() => act('cancel', { id: awaited.transferId })}>{t('review.giveUp')}</Button>}
      </Actions>
    </Frame>
  );
}
