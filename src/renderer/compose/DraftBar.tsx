import './bars.css';
import { X } from 'lucide-react';
import { useEffect } from 'react';
import { useTranslation } from 'react-i18next';
import { barOf } from '../../locales/drafts';
import type { Draft } from '../../main/drafts/draft';
import { useClock } from '../state/clock';
import { act } from '../state/requests';
import { useStatus } from '../state/status';
import { WithCommands } from '../ui/Callout';

/** Its buttons change from stage to stage, so the second half of a double click is ignored. */
export function DraftBar({ draft }: { draft: Draft }) {
  const { t } = useTranslation();
  const { id, stage, sendsAt, contents } = draft;
  const peers = useStatus((status) => status.peers);
  const work = useStatus((status) => status.work);
  const { lead, detail, tone, share } = barOf(t, draft, { peers, work });

  // Frames are not drawn while the page is hidden, so the count can't start unseen.
  useEffect(() => {
    if (stage !== 'ready') return;
    const frame = requestAnimationFrame(() => void act('draftShown', id));
    return () => cancelAnimationFrame(frame);
  }, [id, stage]);

  const link = (label: string, run: () => unknown) => (
    <button type="button" onClick={(event) => event.detail < 2 && void run()}>
      {label}
    </button>
  );
  const dismiss = (
    <button
      type="button"
      aria-label={t('common.dismiss')}
      onClick={(event) => event.detail < 2 && void act('dismissDraft', id)}
    >
      <X />
    </button>
  );
  const edit = () => act('editDraft', id);
  const discard = () => act('discardDraft', id);
  const failed = draft.sends.find(({ result }) => result === 'failed');
  const pending = [link(t('draft.change'), edit), link(t('common.undo'), discard)];
  const [first, last] = {
    previewing: pending,
    ready: pending,
    counting: pending,
    open: [link(t(draft.problem ? 'draft.change' : 'draft.open'), edit), link(t('draft.discard'), discard)],
    sending: [link(t('common.cancel'), () => act('cancelDraft', id)), dismiss],
    done: [failed && link(t('draft.show'), () => act('showInbox', failed.transferId)), dismiss],
    discarded: [link(t('draft.restore'), edit), dismiss],
  }[stage];
  return (
    <div className="bar" role="group" aria-label={lead} data-tone={tone}>
      <p className="bar-lead">
        {lead}
        {stage === 'counting' && sendsAt && <Count until={sendsAt} />}
      </p>
      <div className="bar-buttons">
        {first}
        {last}
      </div>
      {/* Progress changes too often to be read aloud. */}
      <p className="bar-detail" aria-live={share === undefined ? undefined : 'off'}>
        {tone === 'plain' ? detail : <WithCommands text={detail} />}
      </p>
      {(stage === 'ready' || stage === 'counting') &&
        !!contents?.changed &&
        !contents.isProject &&
        link(t('draft.onlyChanges', { count: contents.changed }), () => act('sendChanges', id))}
      {share !== undefined && <progress value={share} aria-label={lead} aria-live="off" />}
    </div>
  );
}

function Count({ until }: { until: number }) {
  const { t } = useTranslation();
  const seconds = Math.max(1, Math.ceil((until - useClock(250)) / 1000));
  return (
    <span role="timer" className="bar-count">
      {' '}
      {t('draft.inSeconds', { count: seconds })}
    </span>
  );
}
