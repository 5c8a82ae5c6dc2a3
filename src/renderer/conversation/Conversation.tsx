import './conversation.css';
import { type ReactNode, useId, useMemo } from 'react';
import { useTranslation } from 'react-i18next';
import type { Output } from '../../core/api';
import type { Means } from '../card/offers';
import { isClaimed, subjectOf } from '../card/words';
import { CopyBar, useWorkingCopy } from '../changes/CopyBar';
import { ReplyBox, useReplyDraft } from '../compose/ReplyBox';
import { Back } from '../details/Back';
import { ReviewAction, useReview } from '../review/Review';
import { isReview, useSelection } from '../state/selection';
import { Name } from '../ui/Name';
import { Cover } from './Cover';
import { Stack } from './Stack';

type Props = Output<'card'> & { means: Means };

/** A conversation: its subject and working copy, a card for each transfer, and the reply box. */
export function Conversation(props: Props) {
  const { t } = useTranslation();
  const { first, latest } = props;
  if (isReview(first)) return <Review {...props} />;
  const who = t([first, latest].some(isClaimed) ? 'card.claimsFrom' : 'conversation.with', { peer: latest.peer });
  return <Layout {...props} heading={subjectOf(t, first)} facts={[who]} />;
}

function Review(props: Props) {
  const { thread, heading, facts, standing } = useReview(props.first, props.latest);
  return (
    <Layout
      {...props}
      heading={heading}
      facts={standing ? [...facts, standing.text] : facts}
      action={thread && <ReviewAction latest={props.latest} thread={thread} />}
    />
  );
}

interface LayoutProps extends Props {
  heading: string;
  facts: string[];
  action?: ReactNode;
}

function Layout({ latest, members, means, heading, facts, action }: LayoutProps) {
  const headingId = useId();
  const refs = useMemo(() => members.map(({ ref }) => ref), [members]);
  const opened = useSelection(({ opened }) => (opened && refs.includes(opened) ? opened : undefined));
  const copy = useWorkingCopy(latest);
  const draft = useReplyDraft(refs);
  return (
    <article className="conversation" aria-labelledby={headingId}>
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
        {latest.actions.includes('reply') && <ReplyBox {...{ latest, draft, copy }} />}
      </div>
      {opened && <Cover key={opened} id={opened} copy={copy} />}
    </article>
  );
}
