import './review.css';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { Output } from '../../core/api';
import type { Transfer } from '../../core/store/transfer';
import { markRead } from '../card/reading';
import type { Standing } from '../card/standing';
import { headingOf, isClaimed } from '../card/words';
import { act, useAnswer } from '../state/requests';
import { isReview } from '../state/selection';
import { useStatus } from '../state/status';
import { openSheet } from '../state/view';
import { Button } from '../ui/Button';

type Thread = Output<'thread'>;

/** A review as a whole, from the first and the newest transfer of its conversation. */
export function useReview(first: Transfer, latest: Transfer) {
  const { t } = useTranslation();
  const revision = useStatus((status) => status.revision);
  const { value: thread } = useAnswer('thread', [{ id: (isReview(latest) ? latest : first).ref }], revision);
  const { peer } = latest;
  const last = thread?.rounds.at(-1);
  const round = last?.round ?? (latest.thread ?? first.thread)?.round;
  const isStuck = latest.sending || latest.state === 'rejected' || !!latest.problem;
  const words = thread && [
    t(`review.turn.${thread.turn}`, { peer }),
    last?.verdict && t(`review.status.${last.verdict.status}`),
  ];
  const standing: Standing | undefined =
    words && !isStuck
      ? { text: words.filter(Boolean).join(' · '), tone: thread.turn === 'ours' ? 'info' : undefined }
      : undefined;
  return {
    thread,
    heading: t('review.title', { title: headingOf(t, first) }),
    facts: [
      t([first, latest].some(isClaimed) ? 'card.claimsFrom' : 'review.with', { peer }),
      thread?.maxRounds ? t('review.roundOf', { round, max: thread.maxRounds }) : t('review.roundNow', { round }),
    ],
    standing,
  };
}

/** What heads the pane. */
export interface Head {
  heading: string;
  facts: string[];
  action?: ReactNode;
}

export function useReviewHead(first: Transfer, latest: Transfer): Head {
  const { thread, heading, facts, standing } = useReview(first, latest);
  return {
    heading,
    facts: standing ? [...facts, standing.text] : facts,
    action: thread && <ReviewAction latest={latest} thread={thread} />,
  };
}

/** The one thing to do about the open round, if there is one. */
function ReviewAction({ latest, thread }: { latest: Transfer; thread: Thread }) {
  const { t } = useTranslation();
  const id = thread.rounds.at(-1)?.transferId ?? latest.transferId;
  const answer = async () => {
    openSheet({ kind: 'verdict', id });
    await markRead([`inbox/${id}`]);
  };
  if (thread.role === 'reviewer' && thread.turn === 'ours') {
    return (
      <Button look="primary" onPress={answer}>
        {t('review.answer')}
      </Button>
    );
  }
  const isWaiting = thread.role === 'lead' && thread.turn === 'theirs' && !latest.sending;
  return isWaiting && <Button onPress={() => act('cancel', { id })}>{t('review.giveUp')}</Button>;
}
