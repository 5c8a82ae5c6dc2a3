import { useTranslation } from 'react-i18next';
import type { Output } from '../../core/api';
import { shortId } from '../../core/text/format';
import type { WorkingCopy } from '../../main/ipc/working-copy';
import type { Means } from '../card/offers';
import { perform } from '../card/perform';
import { stepsOf } from '../card/steps';
import { Progress, Timeline } from '../card/Timeline';
import { headingOf, noteOf, sizeWords, whoWords } from '../card/words';
import { ApplyActions } from '../changes/ApplyActions';
import { ChangesTrouble } from '../changes/Changes';
import { CopyBar } from '../changes/CopyBar';
import { useChanges } from '../changes/use-changes';
import { RunLine } from '../conversation/RunLine';
import { Earlier } from '../review/Earlier';
import { type Head, useReviewHead } from '../review/Review';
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
  copy?: WorkingCopy;
  headingId: string;
}

/** A transfer that is in no conversation, with its files in view at once. */
export function LoneTransfer(props: Props) {
  const { t } = useTranslation();
  const { transfer } = props;
  if (isReview(transfer)) return <LoneReview {...props} />;
  const isProven = transfer.direction === 'in' && transfer.identity === 'proven' && transfer.state !== 'quarantined';
  const facts = [whoWords(t, transfer), ...(isProven ? [t('card.proven')] : []), ...sizeWords(t, transfer)];
  return <Layout {...props} facts={facts} heading={headingOf(t, transfer)} />;
}

function LoneReview(props: Props) {
  return <Layout {...props} {...useReviewHead(props.transfer, props.transfer)} />;
}

function Layout({ transfer, means, copy, headingId, heading, facts, action }: Props & Head) {
  const { t } = useTranslation();
  const now = useClock(10_000);
  const work = useWork(transfer.transferId);
  const changes = useChanges(transfer);
  const tab = useSelection((selection) => selection.tab);
  const note = transfer.verdict ? '' : noteOf(transfer);
  const applying = changes && <ApplyActions {...{ transfer, changes }} isInView={!tab || tab === 'changes'} />;
  return (
    <>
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
    </>
  );
}
