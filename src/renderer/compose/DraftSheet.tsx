import { useEffect, useState } from 'react';
import { useTranslation } from 'react-i18next';
import type { Choices, Draft } from '../../main/drafts/draft';
import { PresenceDot } from '../shell/Header';
import { act } from '../state/requests';
import { useStatus } from '../state/status';
import { closeSheet, closeSheetOf } from '../state/view';
import { Button } from '../ui/Button';
import { Form, TextArea } from '../ui/fields';
import { Sheet } from '../ui/Sheet';
import { DraftContents, needsChoice, submitOnCommandEnter } from './DraftContents';

interface Part {
  draft: Draft;
  change: (choices: Partial<Choices>) => unknown;
}

/** Main holds the draft and every change to it, so closing this, or the window, loses nothing. */
export function DraftSheet({ id }: { id: string }) {
  const draft = useStatus((status) => status.drafts.find((each) => each.id === id && each.stage === 'open'));
  // Left open on a draft that has gone, it would hide the bars and swallow every drop.
  useEffect(() => {
    if (!draft) closeSheet();
  }, [draft]);
  return draft && <Editor draft={draft} change={(choices) => act('changeDraft', { id, ...choices })} />;
}

function Editor({ draft, change }: Part) {
  const { t } = useTranslation();
  const { id, items, replyTo } = draft;
  const peers = useStatus((status) => status.peers);
  const chosen = peers.filter((peer) => draft.to.includes(peer.id));
  // A field that waited for main's answer would lose its cursor, and break Korean input mid-syllable.
  const [note, setNote] = useState(draft.note);
  const canSend = chosen.length > 0 && !needsChoice(draft) && (items.length > 0 || !!note.trim());

  const send = async () => {
    if (!canSend) return;
    if (chosen.length < draft.to.length) await change({ to: chosen.map((peer) => peer.id) });
    await act('sendDraft', id);
    closeSheetOf(id);
  };
  const toggle = (peer: string, on: boolean) =>
    change({ to: on ? [...draft.to, peer] : draft.to.filter((other) => other !== peer) });
  return (
    <Sheet
      title={replyTo && chosen[0] ? t('send.replyTo', { peer: chosen[0].name }) : t('send.title')}
      onDismiss={() => void act('dismissDraft', id)}
    >
      <Form className="draft stack" onSubmit={send} onKeyDown={submitOnCommandEnter}>
        {!replyTo && (
          <div className="row wrap" role="group" aria-label={t('send.to')}>
            <span className="label">{t('send.to')}</span>
            {peers.map((peer) => (
              <label key={peer.id} className="chip">
                <input
                  type="checkbox"
                  checked={chosen.includes(peer)}
                  onChange={(event) => toggle(peer.id, event.target.checked)}
                />
                {peer.name}
                <PresenceDot peer={peer} />
              </label>
            ))}
            {peers.length === 0 && <span className="muted">{t('tray.noPeer')}</span>}
          </div>
        )}
        <DraftContents draft={draft} />
        <TextArea
          data-first
          label={t('send.noteLabel')}
          placeholder={t('send.notePlaceholder')}
          value={note}
          onChange={({ target }) => {
            setNote(target.value);
            change({ note: target.value });
          }}
        />
        <div className="row wrap">
          <Button onPress={() => act('pickForDraft', { what: 'files', into: id })}>{t('send.addFiles')}</Button>
          <Button onPress={() => act('pickForDraft', { what: 'folder', into: id })}>{t('send.addFolder')}</Button>
          <div className="draft-end row end">
            <Button look="quiet" onPress={() => act('discardDraft', id).then(() => closeSheetOf(id))}>
              {t('draft.discard')}
            </Button>
            <Button look="primary" type="submit" disabled={!canSend}>
              {t('send.send')}
            </Button>
          </div>
        </div>
      </Form>
    </Sheet>
  );
}
