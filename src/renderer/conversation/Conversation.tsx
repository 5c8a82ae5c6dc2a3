import './conversation.css';
import { useTranslation } from 'react-i18next';
import type { Output } from '../../core/api';
import type { WorkingCopy } from '../../main/ipc/working-copy';
import type { Means } from '../card/offers';
import { isClaimed, subjectOf } from '../card/words';
import { CopyBar } from '../changes/CopyBar';
import { Back } from '../details/Back';
import { type Head, useReviewHead } from '../review/Review';
import { isReview, useSelection } from '../state/selection';
import { Name } from '../ui/Name';
import { Cover } from './Cover';
import { Stack } from './Stack';

type Props = Output<'card'> & { means: Means; copy?: WorkingCopy; headingId: string };

/** A conversation: its subject and working copy, and a card for each transfer. */
export function Conversation(props: Props) {
  const { t } = useTranslation();
  const { first, latest } = props;
  if (isReview(first)) return <Review {...props} />;
  const who = t([first, latest].some(isClaimed) ? 'card.claimsFrom' : 'conversation.with', { peer: latest.peer });
  return <Layout {...props} heading={subjectOf(t, first)} facts={[who]} />;
}

function Review(props: Props) {
  return <Layout {...props} {...useReviewHead(props.first, props.latest)} />;
}

function Layout({ latest, members, means, copy, headingId, heading, facts, action }: Props & Head) {
  const opened = useSelection(({ opened }) => (members.some(({ ref }) => ref === opened) ? opened : undefined));
  return (
    <>
      <div className="talk" inert={!!opened}>
        <div className="pane-head stack">
          <div className="subject row wrap">
            <Back />
            <h2 id={headingId}>
              <Name text={heading} />
            </h2>
            <p className="muted">{facts.join(' · ')}</p>
            {action}
          </div>
          {copy && <CopyBar copy={copy} transfer={latest} />}
        </div>
        <Stack members={members} means={means} />
      </div>
      {opened && <Cover key={opened} id={opened} copy={copy} />}
    </>
  );
}
