import './compose.css';
import { useEffect, useLayoutEffect, useRef, useState } from 'react';
import { useTranslation } from 'react-i18next';
import type { Transfer } from '../../core/store/transfer';
import type { Draft } from '../../main/drafts/draft';
import { boxDraftIn } from '../../shared/drafts';
import type { WorkingCopy } from '../../main/ipc/working-copy';
import { markCardsRead } from '../card/reading';
import { isWorkedIn } from '../changes/CopyBar';
import { act } from '../state/requests';
import { showNewest, unlessMovedOn, useSelection } from '../state/selection';
import { useStatus } from '../state/status';
import { useView } from '../state/view';
import { Button } from '../ui/Button';
import { Form } from '../ui/fields';
import { Menu } from '../ui/Menu';
import { DraftContents, needsChoice, submitOnCommandEnter } from './DraftContents';
import { attachToReply } from './reply';

/** The reply that has been begun in this transfer's conversation. While it is open in a sheet, that has it instead. */
export function useReplyDraft(latest: Transfer): Draft | undefined {
  const inSheet = useView(({ sheet }) => (sheet?.kind === 'draft' ? sheet.id : undefined));
  const draft = useStatus(({ drafts }) => boxDraftIn(drafts, latest));
  return draft?.id === inSheet ? undefined : draft;
}

interface Props {
  latest: Transfer;
  draft?: Draft;
  copy?: WorkingCopy;
}

/** The note as it is typed. A field that waited for main's answer would lose its cursor, and break Korean mid-syllable. */
function useNote(draft: Draft | undefined) {
  const [typed, setTyped] = useState({ of: draft?.id, note: draft?.note ?? '' });
  const [isSending, setSending] = useState(false);
  if (!isSending && typed.of !== draft?.id) {
    // The first keystroke makes the draft, and those after it are ahead of main.
    const isOwn = !typed.of && typed.note !== '';
    setTyped({ of: draft?.id, note: isOwn ? typed.note : (draft?.note ?? '') });
  }
  return {
    note: typed.note,
    setNote: (note: string) => setTyped({ ...typed, note }),
    /** Empties the field at once, so that the next keys start the next reply. A draft that stays fills it again. */
    whileSending: <T,>(sending: Promise<T>) => {
      setTyped({ of: undefined, note: '' });
      setSending(true);
      return sending.finally(() => setSending(false));
    },
  };
}

/** Main keeps what is written here as a draft, so choosing another card, or quitting, loses nothing. */
export function ReplyBox({ latest, draft, copy }: Props) {
  const { t } = useTranslation();
  const { ref: replyTo, peer } = latest;
  const { note, setNote, whileSending } = useNote(draft);
  const field = useRef<HTMLTextAreaElement>(null);
  const isAimedAt = useView((view) => view.dropping?.asReply);
  const isDropping = useView((view) => !!view.dropping);

  const draftId = draft?.id;
  useLayoutEffect(() => {
    useView.setState({ inReplyBox: draftId });
    return () => useView.setState({ inReplyBox: undefined });
  }, [draftId]);
  // One that has been emptied would otherwise be left behind as a bar.
  useEffect(() => () => void (draftId && act('dropEmptyDraft', draftId)), [draftId]);

  // Like the note, the tick is ahead of main.
  const [ticked, setTicked] = useState<boolean>();
  const tick = (isOn: boolean) => {
    setTicked(isOn);
    void act('writeReply', { id: replyTo, withoutCopy: !isOn });
  };
  const hasItems = !!draft?.items.length;
  const offersChanges = !!copy?.count && !hasItems && !isWorkedIn(latest);
  const withCopy = offersChanges && (ticked ?? !draft?.withoutCopy);
  const canSend = (hasItems || withCopy || !!note.trim()) && !(draft && needsChoice(draft));

  const send = async () => {
    if (!canSend) return;
    field.current?.focus();
    const ifStillHere = unlessMovedOn();
    if (!(await whileSending(act('sendReply', { id: replyTo, note, withCopy })))) return;
    ifStillHere(showNewest);
    void markCardsRead([replyTo]);
  };
  const attach = (what: 'files' | 'folder') => () => act('pickForDraft', { what, replyTo });
  const label = t('reply.placeholder', { peer });
  return (
    <Form
      className="reply-box"
      aria-label={t('send.replyTo', { peer })}
      data-reply-to={replyTo}
      onSubmit={send}
      onKeyDown={submitOnCommandEnter}
      // Were a lone transfer to become a conversation now, the file that was being read would cover the box.
      onFocus={() => useSelection.setState({ opened: undefined })}
      onPaste={(event) => {
        const files = [...event.clipboardData.files];
        if (files.length === 0) return;
        event.preventDefault();
        event.stopPropagation();
        void attachToReply(files, replyTo);
      }}
    >
      {draft && (hasItems || draft.problem) && <DraftContents draft={draft} isFolded />}
      <textarea
        ref={field}
        rows={1}
        aria-label={t('send.replyTo', { peer })}
        placeholder={label}
        value={note}
        onChange={({ target }) => {
          setNote(target.value);
          void act('writeReply', { id: replyTo, note: target.value });
        }}
      />
      <div className="row">
        <Menu
          className="button"
          items={[
            { label: t('send.addFiles'), run: attach('files') },
            { label: t('send.addFolder'), run: attach('folder') },
          ]}
        >
          {t('reply.attach')}
        </Menu>
        <div className="grow">
          {offersChanges && (
            <label className="row small">
              <input type="checkbox" checked={withCopy} onChange={({ target }) => tick(target.checked)} />
              {t('reply.withChanges', { count: copy.count, folder: copy.name })}
            </label>
          )}
        </div>
        <Button look="primary" type="submit" disabled={!canSend}>
          {t('send.send')}
        </Button>
      </div>
      {isDropping && (
        <div className="drop-veil" data-aimed={!!isAimedAt}>
          <strong>{t('reply.dropNow', { peer })}</strong>
        </div>
      )}
    </Form>
  );
}
