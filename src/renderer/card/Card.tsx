import './card.css';
import { ArrowDown, ArrowRightLeft, ArrowUp } from 'lucide-react';
import { type ComponentProps, memo, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { Card } from '../../core/history/cards';
import { printableLine } from '../../core/text/printable';
import { whenWords } from '../../locales/time';
import type { Work } from '../../main/status/work';
import { useReview } from '../review/Review';
import { useClock } from '../state/clock';
import { useCodexState } from '../state/conversations';
import { act } from '../state/requests';
import { isReview } from '../state/selection';
import { useWork } from '../state/status';
import { Button } from '../ui/Button';
import { Name } from '../ui/Name';
import { isRunning, type Standing, standingOf, standingOfSteps } from './standing';
import { type Step, stepsOf, stepsOfWork } from './steps';
import { Progress, SmallTimeline } from './Timeline';
import { gistOf, headingOf, isTask, subjectOf } from './words';

const ICONS = { in: ArrowDown, out: ArrowUp, both: ArrowRightLeft };

interface Words {
  heading: string;
  gist: string;
  standing?: Standing;
}

interface LayoutProps extends Required<Words>, ComponentProps<'div'> {
  way: keyof typeof ICONS;
  steps: Step[];
  work?: Work;
  count?: number;
  isNew?: boolean;
  corner: ReactNode;
}

/** Every card in the list has this one shape. */
function Layout({ heading, gist, standing, way, steps, work, count = 1, isNew, corner, ...card }: LayoutProps) {
  const { t } = useTranslation();
  const Icon = ICONS[way];
  return (
    <div className="card" data-new={isNew} {...card}>
      <Icon />
      <div className="row">
        {isNew && <span className="dot" data-tone="info" role="img" aria-label={t('card.new')} />}
        <strong>
          <Name text={heading} />
        </strong>
        {count > 1 && (
          <span className="count" role="img" aria-label={t('conversation.count', { count })}>
            {count}
          </span>
        )}
        <span className="corner">{corner}</span>
      </div>
      <div className="row wrap">
        <p className="gist muted one-line">{gist}</p>
        <div className="row progress">
          <span className="standing one-line" data-tone={standing.tone} title={standing.text}>
            {standing.text}
          </span>
          <SmallTimeline steps={steps} />
        </div>
      </div>
      {work && <Progress work={work} />}
    </div>
  );
}

interface Props {
  card: Card;
  index: number;
  total: number;
  selected: boolean;
  isCursor: boolean;
}

export const cardId = (index: number) => `card-${index}`;

function Row({ card, index, total, selected, isCursor, heading, gist, standing }: Props & Words) {
  const { t, i18n } = useTranslation();
  const { latest, count, unread, fate } = card;
  const now = useClock(isRunning(latest) ? 1000 : 60_000);
  const work = useWork(latest.transferId);
  const codex = useCodexState(latest.transferId);
  const steps = stepsOf(t, latest, work);
  // A request for files and its answer are one errand, not a talk.
  const isGet = !!card.first?.request && count === 2;
  const ofFate = fate && { text: t(`card.fate.${fate}`) };
  const ofCodex: Standing = {
    text: `Codex · ${t(`codex.state.${codex}`)}`,
    tone: codex === 'asking' ? 'warn' : 'info',
  };
  return (
    <Layout
      {...{ heading, gist, steps, work }}
      count={isGet ? 1 : count}
      way={count > 1 && !isGet ? 'both' : latest.direction}
      standing={codex === 'idle' ? (standing ?? ofFate ?? standingOf(t, latest, steps, now)) : ofCodex}
      isNew={unread > 0}
      corner={
        <time className="muted" dateTime={latest.at}>
          {whenWords(i18n.language, latest.at, now)}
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
  const { latest, first = latest } = props.card;
  const { heading, facts, standing } = useReview(first, latest);
  return <Row {...props} heading={heading} gist={facts.join(' · ')} standing={standing} />;
}

/** A conversation, or a lone transfer, with its newest state. */
export const ListCard = memo(function ListCard(props: Props) {
  const { t } = useTranslation();
  const { latest, first } = props.card;
  if (isReview(first ?? latest)) return <ReviewRow {...props} />;
  const heading = first || isTask(latest) ? subjectOf(t, first ?? latest) : headingOf(t, latest);
  return <Row {...props} heading={heading} gist={gistOf(t, props.card)} />;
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
      {...{ steps, work, heading }}
      role="group"
      aria-label={heading}
      way={direction}
      gist={work.plain ? t('plain.from') : t(direction === 'in' ? 'card.claimsFrom' : 'card.to', { peer })}
      standing={standingOfSteps(steps)}
      corner={direction === 'out' && <Button onPress={stop}>{t('action.cancel')}</Button>}
    />
  );
}
