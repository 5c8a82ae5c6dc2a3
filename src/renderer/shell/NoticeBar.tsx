import { X } from 'lucide-react';
import { useTranslation } from 'react-i18next';
import { problemWords, progressWords } from '../../locales/phrases';
import { isEmpty } from '../../shared/drafts';
import type { Task } from '../../main/status/work';
import { DraftBar } from '../compose/DraftBar';
import { dismissNotice, type Notice, undoAction, useNotice } from '../state/notices';
import { useStatus } from '../state/status';
import { useView } from '../state/view';
import { WithCommands } from '../ui/Callout';

/** Tells the page how much room the bars take, and hands the focus back when the bar that had it goes. */
function watchBars(bars: HTMLDivElement) {
  let before: HTMLElement | undefined;
  let hasFocus = false;
  const onFocus = ({ target }: FocusEvent) => {
    hasFocus = bars.contains(target as Node);
    if (!hasFocus) before = target as HTMLElement;
  };
  const sizes = new ResizeObserver(() => {
    document.documentElement.style.setProperty('--bars-height', `${bars.offsetHeight}px`);
  });
  const removals = new MutationObserver(() => {
    if (!hasFocus || document.activeElement !== document.body) return;
    (before?.isConnected ? before : document.querySelector<HTMLElement>('main [tabindex="0"], main input'))?.focus();
  });
  document.addEventListener('focusin', onFocus);
  sizes.observe(bars);
  removals.observe(bars, { childList: true, subtree: true });
  return () => {
    document.removeEventListener('focusin', onFocus);
    for (const observer of [sizes, removals]) observer.disconnect();
  };
}

/** The drafts, the tasks under way and the result of the last action, in one corner whatever the list shows. */
export function NoticeBar() {
  const { notice } = useNotice();
  const drafts = useStatus((status) => status.drafts);
  const tasks = useStatus((status) => status.tasks);
  const wait = useStatus((status) => status.wait);
  const sheet = useView((view) => view.sheet);
  const inReplyBox = useView((view) => view.inReplyBox);
  // A draft that waits belongs in the inbox, wherever it began, but not on top of a dialog or beside its own reply box.
  const shown = drafts.filter((draft) =>
    draft.stage === 'open'
      ? draft.surface && !sheet && draft.id !== inReplyBox && !isEmpty(draft)
      : draft.surface === 'window',
  );
  // A card and the tabs over it each compare, and two bars that say the same say no more than one.
  const distinct = tasks.filter((task) => task.work ?? task === tasks.find(({ kind }) => kind === task.kind));
  return (
    <div ref={watchBars} className="notice-bar" role="status" aria-atomic={false}>
      <div className="bars">
        {shown.map((draft) => (
          <DraftBar key={draft.id} draft={draft} />
        ))}
        {distinct.map((task) => (
          <TaskBar key={task.id} task={task} />
        ))}
        {wait && <Told notice={{ tone: 'bad', problem: wait }} lasts />}
        {notice && <Told notice={notice} />}
      </div>
    </div>
  );
}

function TaskBar({ task: { kind, work } }: { task: Task }) {
  const { t } = useTranslation();
  const lead = t(`task.${kind}`);
  const { done = 0, total = 0 } = work?.progress ?? {};
  return (
    <div className="bar" role="group" aria-label={lead} data-tone="plain">
      <p className="bar-lead">{lead}</p>
      {work && (
        <p className="bar-detail" aria-live="off">
          {progressWords(t, work)}
        </p>
      )}
      <progress value={total > 0 ? done / total : undefined} aria-label={lead} aria-live="off" />
    </div>
  );
}

/** One that `lasts` tells of something that is still so, and leaves when that ends. */
function Told({ notice, lasts }: { notice: Notice; lasts?: boolean }) {
  const { t } = useTranslation();
  const { message, fix } = notice.tone === 'bad' ? problemWords(t, notice.problem) : { message: notice.text, fix: '' };
  return (
    <div className="bar" data-tone={lasts ? 'warn' : notice.tone}>
      <p className="bar-lead">{message}</p>
      <div className="bar-buttons">
        {notice.undo && (
          <button type="button" onClick={(event) => event.detail < 2 && void undoAction(notice)}>
            {t('common.undo')}
          </button>
        )}
        {!lasts && (
          <button type="button" aria-label={t('common.dismiss')} onClick={dismissNotice}>
            <X />
          </button>
        )}
      </div>
      {fix && (
        <p className="bar-detail">
          <WithCommands text={fix} />
        </p>
      )}
    </div>
  );
}
