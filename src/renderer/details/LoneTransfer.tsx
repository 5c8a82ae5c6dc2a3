import { type ReactNode, useId } from 'react';
import { useTranslation } from 'react-i18next';
import type { Output } from '../../core/api';
import { shortId } from '../../core/text/format';
import type { Means } from '../card/offers';
import { perform } from '../card/perform';
import { stepsOf } from '../card/steps';
import { Progress, Timeline } from '../card/Timeline';
import { headingOf, noteOf, sizeWords, whoWords } from '../card/words';
import { ApplyActions } from '../changes/ApplyActions';
import { ChangesTrouble } from '../changes/Changes';
import { CopyBar, useWorkingCopy } from '../changes/CopyBar';
import { useChanges } from '../changes/use-changes';
import { ReplyBox, useReplyDraft } from '../compose/ReplyBox';
import { RunLine } from '../conversation/RunLine';
import { Earlier } from '../review/Earlier';
import { ReviewAction, useReview } from '../review/Review';
import { Round } from '../review/Round';
import { useClock } from '../state/clock';
import { isReview, useSelection } from '../state/selection';
import { useWork } from '../state/status';
import { Button } from '../ui/Button';
import { Name } from '../ui/Name';
import { Note } from '../viewer/Note';
import { Actions } from './Actions';
import { Back } from './Back';
import { Contents } from './Contents';
import { Relations } from './Relations';
import { Trouble } from './Trouble';

export type Details = Output<'details'>;

interface Props {
  transfer: Details;
  means: Means;
}

/** A transfer that is in no conversation, with its files in view at once. */
export function LoneTransfer({ transfer, means }: Props) {
  const { t } = useTranslation();
  if (isReview(transfer)) return <LoneReview {...{ transfer, means }} />;
  const isProven = transfer.direction === 'in' && transfer.identity === 'proven' && transfer.state !== 'quarantined';
  const facts = [whoWords(t, transfer), ...(isProven ? [t('card.proven')] : []), ...sizeWords(t, transfer)];
  return <Layout {...{ transfer, means, facts }} heading={headingOf(t, transfer)} />;
}

function LoneReview({ transfer, means }: Props) {
  const { thread, heading, facts, standing } = useReview(transfer, transfer);
  return (
    <Layout
      {...{ transfer, means, heading }}
      facts={standing ? [...facts, standing.text] : facts}
      action={thread && <ReviewAction latest={transfer} thread={thread} />}
    />
  );
}

interface LayoutProps extends Props {
  heading: string;
  facts: string[];
  action?: ReactNode;
}

function Layout({ transfer, means, heading, facts, action }: LayoutProps) {
  const { t } = useTranslation();
  const headingId = useId();
  const now = useClock(10_000);
  const work = useWork(transfer.transferId);
  const changes = useChanges(transfer);
  const copy = useWorkingCopy(transfer);
  const draft = useReplyDraft([transfer.ref]);
  const isReplying = useSelection((selection) => selection.replying) || !!draft;
  const tab = useSelection((selection) => selection.tab);
  const note = transfer.verdict ? '' : noteOf(transfer);
  const applying = changes && <ApplyActions {...{ transfer, changes }} isInView={!tab || tab === 'changes'} />;
  return (
    <article className="lone" aria-labelledby={headingId}>
      <div className="pane-head stack">
        <div>
          <div className="row">
            <Back />
            <h2 id={headingId} className="grow">
              <Name text={heading} />
            </h2>
            <code className="muted">{shortId(transfer.transferId)}</code>
          </div>
          <p className="muted">{facts.join(' · ')}</p>
          <Relations transfer={transfer} isAlone />
        </div>
        <Timeline steps={stepsOf(t, transfer, work)} now={now} />
        {work && <Progress work={work} />}
        <Trouble transfer={transfer} now={now} />
        {changes && <ChangesTrouble {...{ transfer, changes }} />}
        <RunLine transfer={transfer} />
        {copy && <CopyBar copy={copy} transfer={transfer} />}
        <Actions transfer={transfer} means={means} isLed={!!action || changes?.offer !== undefined}>
          {action}
          {applying}
        </Actions>
        {note && (
          <div className="note">
            <div role="group" aria-label={t('details.note')} tabIndex={0}>
              <Note text={note} />
            </div>
            <Button look="quiet" aria-label={t('action.copyNote')} onPress={() => perform(t, 'copyNote', transfer)}>
              {t('action.copy')}
            </Button>
          </div>
        )}
        <Round transfer={transfer} />
        {transfer.earlier && <Earlier earlier={transfer.earlier} />}
      </div>
      <Contents {...{ transfer, changes, copy }} />
      {isReplying && transfer.actions.includes('reply') && <ReplyBox latest={transfer} {...{ draft, copy }} />}
    </article>
  );
}
