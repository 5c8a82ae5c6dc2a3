import { printable } from '../../core/text/printable';
import './details.css';
import { ArrowLeft, Maximize2, Minimize2 } from 'lucide-react';
import { type ReactNode, useEffect, useId } from 'react';
import { useTranslation } from 'react-i18next';
import type { Output } from '../../core/api';
import { shortId } from '../../core/text/format';
import { useWork } from '../card/Card';
import type { Means } from '../card/offers';
import { markOpened, perform } from '../card/perform';
import { stepsOf } from '../card/steps';
import { Progress, Timeline } from '../card/Timeline';
import { headingOf, noteOf, sizeWords, whoWords } from '../card/words';
import { ApplyAction, Changes } from '../changes/Changes';
import { type ChangesState, useChanges } from '../changes/use-changes';
import { CodexPanel } from '../codex/CodexPanel';
import { Earlier } from '../review/Earlier';
import { awaitsOurVerdict, ReviewAction, Rounds, useReview } from '../review/Review';
import { useClock } from '../state/clock';
import { loadConversation, useCodexState, useConversations } from '../state/conversations';
import { useAnswer } from '../state/requests';
import { isReview, showTab, type Tab, useSelection } from '../state/selection';
import { useStatus } from '../state/status';
import { Button } from '../ui/Button';
import { ProblemCallout } from '../ui/Callout';
import { Name } from '../ui/Name';
import { Tabs } from '../ui/Tabs';
import { Actions } from './Actions';
import { Checks } from './Checks';
import { Files, useTree } from './Files';
import { Relations } from './Relations';
import { Trouble } from './Trouble';

interface Props {
  transfer: Output<'details'>;
  means: Means;
}

/** One transfer, or one review by its newest transfer, with room to read it. */
export function Pane({ id, means }: { id: string; means: Means }) {
  const { t } = useTranslation();
  const revision = useStatus((status) => status.revision);
  const { value: transfer, problem } = useAnswer('details', [{ id }], revision);
  if (transfer)
    return isReview(transfer) ? <ReviewPane {...{ transfer, means }} /> : <TransferPane {...{ transfer, means }} />;
  return (
    problem && (
      <div className="pane-head row">
        <Back />
        {problem.code === 'unknown-id' ? (
          <p className="muted">{t('pane.gone')}</p>
        ) : (
          <ProblemCallout problem={problem} />
        )}
      </div>
    )
  );
}

function Back() {
  const { t } = useTranslation();
  return (
    <span className="back">
      <Button look="quiet icon" aria-label={t('pane.back')} onPress={() => useSelection.setState({ side: 'list' })}>
        <ArrowLeft />
      </Button>
    </span>
  );
}

function TransferPane({ transfer, means }: Props) {
  const { t } = useTranslation();
  const isProven = transfer.direction === 'in' && transfer.identity === 'proven' && transfer.state !== 'quarantined';
  const facts = [whoWords(t, transfer), ...(isProven ? [t('card.proven')] : []), ...sizeWords(t, transfer)];
  const changes = useChanges(transfer);
  const action = changes && <ApplyAction {...{ transfer, changes }} />;
  return <Layout {...{ transfer, means, facts, changes, action }} heading={headingOf(t, transfer)} />;
}

function ReviewPane({ transfer, means }: Props) {
  const { thread, heading, facts, standing } = useReview(transfer);
  const changes = useChanges(transfer);
  return (
    <Layout
      {...{ transfer, means, heading, thread, changes }}
      facts={standing ? [...facts, standing.text] : facts}
      action={
        <>
          {thread && <ReviewAction latest={transfer} thread={thread} />}
          {changes && <ApplyAction {...{ transfer, changes }} />}
        </>
      }
    />
  );
}

interface LayoutProps extends Props {
  heading: string;
  facts: string[];
  action?: ReactNode;
  thread?: Output<'thread'>;
  changes?: ChangesState;
}

function Layout({ transfer, means, heading, facts, action, thread, changes }: LayoutProps) {
  const { t } = useTranslation();
  const headingId = useId();
  const now = useClock(10_000);
  const work = useWork(transfer.transferId);
  const hasMore = transfer.rootCount > 0 || isReview(transfer);
  return (
    <article aria-labelledby={headingId}>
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
          {!isReview(transfer) && <Relations transfer={transfer} />}
        </div>
        <Timeline steps={stepsOf(t, transfer, work)} now={now} />
        {work && <Progress work={work} />}
        <Trouble transfer={transfer} now={now} />
        <Actions transfer={transfer} means={means}>
          {action}
        </Actions>
        {hasMore && !transfer.verdict && <Note transfer={transfer} />}
        {transfer.earlier && <Earlier earlier={transfer.earlier} />}
      </div>
      {(thread || !isReview(transfer)) && <Contents {...{ transfer, thread, changes }} />}
    </article>
  );
}

function Note({ transfer }: Pick<Props, 'transfer'>) {
  const { t } = useTranslation();
  const note = noteOf(transfer);
  if (!note) return null;
  return (
    <div className="note">
      <p className="prose" role="group" aria-label={t('details.note')} tabIndex={0}>
        {printable(note)}
      </p>
      <Button look="quiet" aria-label={t('action.copyNote')} onPress={() => perform(t, 'copyNote', transfer)}>
        {t('action.copy')}
      </Button>
    </div>
  );
}

function Contents({ transfer, thread, changes }: Pick<LayoutProps, 'transfer' | 'thread' | 'changes'>) {
  const { t } = useTranslation();
  const { transferId, ref, rootCount } = transfer;
  const chosen = useSelection((selection) => selection.tab);
  const enlarged = useSelection((selection) => selection.enlarged);
  const lastRound = rootCount > 0 ? undefined : thread?.rounds.at(-1)?.transferId;
  const filesOf = useSelection((selection) => selection.filesOf) ?? lastRound ?? ref;
  const tree = useTree(filesOf);

  const isAdmitted = !!transfer.payloadDir;
  const workers = useStatus((status) => status.workers);
  useEffect(() => void (isAdmitted && loadConversation(transferId)), [isAdmitted, transferId, workers]);
  const hasTalked = useConversations(({ byId }) => !!byId[transferId]?.items.length);
  const isWorking = useCodexState(transferId) !== 'idle';
  // A conversation seen at work stays in view, so that its answer doesn't vanish as it ends.
  useEffect(() => {
    if (isWorking && !useSelection.getState().tab) useSelection.setState({ tab: 'codex' });
  }, [isWorking]);

  const has: Record<Tab, unknown> = {
    changes,
    rounds: thread,
    note: rootCount === 0 && !thread && noteOf(transfer),
    files: rootCount > 0 || thread,
    gallery: tree && tree.pictures.length > 1 && !tree.absent,
    codex: isAdmitted && (hasTalked || chosen === 'codex'),
    checks: true,
  };
  const tabs = (Object.keys(has) as Tab[]).filter((tab) => has[tab]);
  const isAllPictures = has.gallery && tree?.pictures.length === tree?.files.length;
  const preferred = [
    chosen,
    thread && awaitsOurVerdict(thread) && 'files',
    transfer.refusal && 'checks',
    !thread && isAllPictures && 'gallery',
  ];
  const tab = preferred.find((each): each is Tab => tabs.includes(each as Tab)) ?? tabs[0] ?? 'checks';
  const toggleSize = () => useSelection.setState({ enlarged: !enlarged, side: 'pane' });
  return (
    <div className="contents">
      <div className="pane-tabs row">
        <Tabs
          label={t('pane.tabs')}
          tabs={tabs}
          chosen={tab}
          onChoose={(each) => {
            showTab(each, useSelection.getState().filesOf);
            if (each !== 'checks') void markOpened(transfer);
          }}
        >
          {(each) => t(each === 'changes' ? 'changes.tab' : `pane.tab.${each}`)}
        </Tabs>
        <Button
          look="quiet icon"
          aria-label={t(enlarged ? 'pane.shrink' : 'pane.enlarge')}
          title={t(enlarged ? 'pane.shrink' : 'pane.enlarge')}
          onPress={toggleSize}
        >
          {enlarged ? <Minimize2 /> : <Maximize2 />}
        </Button>
      </div>
      {tab === 'changes' && changes && <Changes {...{ transfer, changes }} />}
      {tab === 'rounds' && thread && <Rounds thread={thread} />}
      {tab === 'note' && <Note transfer={transfer} />}
      {(tab === 'files' || tab === 'gallery') && tree && (
        <Files
          key={filesOf}
          id={filesOf}
          tree={tree}
          asGallery={tab === 'gallery'}
          onRead={() => markOpened(transfer)}
        />
      )}
      {tab === 'codex' && <CodexPanel transfer={transfer} />}
      {tab === 'checks' && <Checks transfer={transfer} />}
    </div>
  );
}
