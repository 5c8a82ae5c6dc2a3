import { printableLine } from '../../core/text/printable';
import './compose.css';
import { File, Folder, X } from 'lucide-react';
import { useEffect, useState } from 'react';
import { useTranslation } from 'react-i18next';
import { sizeWords } from '../../locales/drafts';
import { codeWords } from '../../locales/phrases';
import type { Choices, Draft, Sample } from '../../main/drafts/draft';
import { PresenceDot } from '../shell/Header';
import { act } from '../state/requests';
import { useStatus } from '../state/status';
import { closeSheet } from '../state/view';
import { Button } from '../ui/Button';
import { ProblemCallout } from '../ui/Callout';
import { Form, Switch, TextArea } from '../ui/fields';
import { Sheet } from '../ui/Sheet';

const ITEMS_SHOWN = 100;

interface Part {
  draft: Draft;
  change: (choices: Partial<Choices>) => unknown;
}

/** Main holds the draft and every change to it, so closing this, or the window, loses nothing. */
export function DraftSheet({ id }: { id: string }) {
  const draft = useStatus((status) => status.drafts.find((each) => each.id === id && each.stage === 'held'));
  // Left open on a draft that has gone, it would hide the bars and swallow every drop.
  useEffect(() => {
    if (!draft) closeSheet();
  }, [draft]);
  return draft && <Editor draft={draft} change={(choices) => act('changeDraft', { id, ...choices })} />;
}

function Editor({ draft, change }: Part) {
  const { t } = useTranslation();
  const { id, items, replyTo, problem } = draft;
  const peers = useStatus((status) => status.peers);
  const chosen = peers.filter((peer) => draft.to.includes(peer.id));
  // A field that waited for main's answer would lose its cursor, and break Korean input mid-syllable.
  const [note, setNote] = useState(draft.note);
  // A secret or an obstacle has its switch here. Anything else may have been fixed meanwhile, and can be tried.
  const needsChoice =
    !!problem && (problem.code === 'secret' || (!!draft.contents?.obstacles.count && !draft.skipUnsendable));
  const canSend = chosen.length > 0 && !needsChoice && (items.length > 0 || !!note.trim());

  const send = async () => {
    if (!canSend) return;
    if (chosen.length < draft.to.length) await change({ to: chosen.map((peer) => peer.id) });
    await act('sendDraft', id);
    closeSheet();
  };
  const toggle = (peer: string, on: boolean) =>
    change({ to: on ? [...draft.to, peer] : draft.to.filter((other) => other !== peer) });
  return (
    <Sheet
      title={replyTo && chosen[0] ? t('send.replyTo', { peer: chosen[0].name }) : t('send.title')}
      onDismiss={() => void act('dismissDraft', id)}
    >
      <Form
        className="draft stack"
        onSubmit={send}
        onKeyDown={(event) => {
          if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) event.currentTarget.requestSubmit();
        }}
      >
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
        {items.length > 0 && <Items draft={draft} />}
        {problem && <ProblemCallout problem={problem} />}
        <Options draft={draft} change={change} />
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
            <Button look="quiet" onPress={() => act('discardDraft', id).then(closeSheet)}>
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

function Items({ draft }: Pick<Part, 'draft'>) {
  const { id, items } = draft;
  const { t } = useTranslation();
  const leaveOut = (token: string) => {
    // The button that has the focus is about to go.
    document.querySelector<HTMLElement>('.draft textarea')?.focus();
    return act('leaveOut', { id, token });
  };
  return (
    <div className="stack tight">
      <ul className="draft-items well">
        {items.slice(0, ITEMS_SHOWN).map(({ token, name }) => (
          <li key={token} className="row">
            {name.endsWith('/') ? <Folder /> : <File />}
            <span className="grow">{printableLine(name)}</span>
            <Button look="quiet icon" aria-label={t('send.leaveOut', { name })} onPress={() => leaveOut(token)}>
              <X />
            </Button>
          </li>
        ))}
        {items.length > ITEMS_SHOWN && (
          <li className="muted">{t('draft.more', { count: items.length - ITEMS_SHOWN })}</li>
        )}
      </ul>
      <p className="muted small">{sizeWords(t, draft)}</p>
    </div>
  );
}

/** Each choice is offered only where it would make a difference, beside the files that it concerns. */
function Options({ draft, change }: Part) {
  const { t } = useTranslation();
  const { secrets, obstacles, omitted, ignoredCount, changed } = draft.contents ?? {};
  const option = (name: Exclude<keyof Choices, 'note' | 'to'>, count = 0, sample?: Sample) => (
    <div className="stack tight">
      <Switch label={t(`draft.option.${name}`, { count })} on={draft[name]} onChange={(on) => change({ [name]: on })} />
      {sample && <Paths sample={sample} />}
    </div>
  );
  return (
    <div className="draft-options rows">
      {(draft.changes || !!changed) && option('changes', changed)}
      {(draft.gitignore || !!ignoredCount) && option('gitignore')}
      {!!secrets?.count && option('includeSecrets', secrets.count, secrets)}
      {!!obstacles?.count && option('skipUnsendable', obstacles.count, obstacles)}
      {!!omitted?.count && (
        <details>
          <summary>{t('draft.othersOut', { count: omitted.count })}</summary>
          <Paths sample={omitted} />
        </details>
      )}
    </div>
  );
}

function Paths({ sample: { first, count } }: { sample: Sample }) {
  const { t } = useTranslation();
  return (
    <ul className="muted small">
      {first.map(({ path, why }) => (
        <li key={path}>
          <code>{printableLine(path)}</code> {why && codeWords(t, 'omitted', why)}
        </li>
      ))}
      {count > first.length && <li>{t('draft.more', { count: count - first.length })}</li>}
    </ul>
  );
}
