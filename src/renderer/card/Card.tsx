import { printableLine } from '../../core/text/printable';
import './card.css';
import { type ComponentProps, memo, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { Transfer } from '../../core/store/transfer';
import { shortId } from '../../core/text/format';
import { minuteWords } from '../../locales/time';
import type { Work } from '../../main/status/work';
import { useReview } from '../review/Review';
import { useCodexState } from '../state/conversations';
import { act } from '../state/requests';
import { isReview } from '../state/selection';
import { useStatus } from '../state/status';
import { Button } from '../ui/Button';
import { Name } from '../ui/Name';
import { type Step, stepsOf, stepsOfWork } from './steps';
import { Progress, SmallTimeline } from './Timeline';
import { gistOf, headingOf, type Standing, standingOf } from './words';

export const useWork = (id: string) => useStatus((status) => status.work.find((each) => each.transferId === id));

interface Words {
  heading: string;
  gist: string;
  standing?: Standing;
}

interface LayoutProps extends Required<Words>, ComponentProps<'div'> {
  transferId: string;
  steps: Step[];
  work?: Work;
  isNew?: boolean;
  corner: ReactNode;
}

/** Every card has this one shape. */
function Layout({ heading, gist, standing, transferId, steps, work, isNew, corner, ...card }: LayoutProps) {
  const { t } = useTranslation();
  return (
    <div className="card" data-new={isNew} {...card}>
      <div className="row">
        {isNew && <span className="dot" data-tone="info" role="img" aria-label={t('card.new')} />}
        <strong className="grow">
          <Name text={heading} />
        </strong>
        {corner}
      </div>
      <p className="muted one-line">{gist}</p>
      <div className="row">
        <SmallTimeline steps={steps} />
        <span className="standing grow one-line" data-tone={standing.tone} title={standing.text}>
          {standing.text}
        </span>
        <code className="muted">{shortId(transferId)}</code>
      </div>
      {work && <Progress work={work} />}
    </div>
  );
}

interface Props {
  transfer: Transfer;
  index: number;
  total: number;
  selected: boolean;
  isCursor: boolean;
}

export const cardId = (index: number) => `card-${index}`;

function Row({ transfer, index, total, selected, isCursor, heading, gist, standing }: Props & Words) {
  const { t, i18n } = useTranslation();
  const { transferId, state, at } = transfer;
  const work = useWork(transferId);
  const codex = useCodexState(transferId);
  const steps = stepsOf(t, transfer, work);
  const ofCodex: Standing = {
    text: `Codex · ${t(`codex.state.${codex}`)}`,
    tone: codex === 'asking' ? 'warn' : 'info',
  };
  return (
    <Layout
      {...{ heading, gist, transferId, steps, work }}
      standing={codex === 'idle' ? (standing ?? standingOf(t, steps, transfer)) : ofCodex}
      isNew={state === 'unpacked'}
      corner={
        <time className="muted" dateTime={at}>
          {minuteWords(i18n.language, at)}
        </time>
      }
      id={cardId(index)}
      role="option"
      aria-selected={selected}
      aria-posinset={index + 1}
      aria-setsize={total}
      data-cursor={isCursor}
    />
  );
}

function ReviewRow(props: Props) {
  const { heading, facts, standing } = useReview(props.transfer);
  return <Row {...props} heading={heading} gist={facts.join(' · ')} standing={standing} />;
}

export const Card = memo(function Card(props: Props) {
  const { t } = useTranslation();
  const { transfer } = props;
  if (isReview(transfer)) return <ReviewRow {...props} />;
  return <Row {...props} heading={headingOf(t, transfer)} gist={gistOf(t, transfer)} />;
});

/** A transfer that is still being packed or collected, and so has nothing to show in the pane. */
export function WorkCard({ work }: { work: Work }) {
  const { t } = useTranslation();
  const { transferId, direction, peer, title } = work;
  const steps = stepsOfWork(t, work);
  const heading = title ? printableLine(title) : t(direction === 'in' ? 'step.receiving' : 'step.packing');
  const stop = () => act('cancel', { id: transferId });
  return (
    <Layout
      {...{ transferId, steps, work }}
      role="group"
      aria-label={heading}
      heading={heading}
      gist={work.plain ? t('plain.from') : t(direction === 'in' ? 'card.claimsFrom' : 'card.to', { peer })}
      standing={standingOf(t, steps)}
      corner={direction === 'out' && <Button onPress={stop}>{t('action.cancel')}</Button>}
    />
  );
}
