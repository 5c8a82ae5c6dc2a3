import './compose.css';
import { File, Folder, X } from 'lucide-react';
import type { KeyboardEvent } from 'react';
import { useTranslation } from 'react-i18next';
import { printableLine } from '../../core/text/printable';
import { amountWords, stayingWords } from '../../locales/drafts';
import { codeWords } from '../../locales/phrases';
import type { Choices, Draft, Stayed } from '../../main/drafts/draft';
import { goesAsChanges } from '../../shared/drafts';
import { act } from '../state/requests';
import { Button } from '../ui/Button';
import { Callout, ProblemCallout } from '../ui/Callout';
import { Switch } from '../ui/fields';

const ITEMS_SHOWN = 100;

const change = ({ id }: Draft, choices: Partial<Choices>) => act('changeDraft', { id, ...choices });

/** It can't go until the person has used one of its switches. Anything else may have been fixed, and can be tried. */
export const needsChoice = ({ problem, contents, skipUnsendable }: Draft) =>
  !!problem && (!!contents?.secretItems.length || (!!contents?.obstacles.count && !skipUnsendable));

export function submitOnCommandEnter(event: KeyboardEvent<HTMLFormElement>): void {
  if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) event.currentTarget.requestSubmit();
}

/** What a draft would send, and what stays: why, and the switch that sends it. `isFolded` puts the latter behind one line. */
export function DraftContents({ draft, isFolded }: { draft: Draft; isFolded?: boolean }) {
  const { t } = useTranslation();
  const { stayed = [], obstacles, gitUnanswered } = draft.contents ?? {};
  const folds = isFolded && (stayed.length > 0 || !!obstacles?.count || gitUnanswered);
  return (
    <div className="draft-contents stack">
      {draft.items.length > 0 && <Items draft={draft} />}
      <Trouble draft={draft} />
      <div className="draft-options rows">
        <ChangesSwitch draft={draft} />
        {!folds && <Staying draft={draft} />}
      </div>
      {folds && (
        <details open={needsChoice(draft) || undefined}>
          <summary className="small">{stayingWords(t, draft) || t('draft.choices')}</summary>
          <div className="draft-options rows">
            <Staying draft={draft} />
          </div>
        </details>
      )}
    </div>
  );
}

/** A secret that was given by name is never left out silently, so the person says which they meant. */
function Trouble({ draft }: { draft: Draft }) {
  const { t } = useTranslation();
  const { id, problem, contents, items } = draft;
  if (!problem) return null;
  const named = items.filter(({ token }) => contents?.secretItems.includes(token));
  if (named.length === 0) return <ProblemCallout problem={problem} />;
  const leaveOut = () => Promise.all(named.map(({ token }) => act('leaveOut', { id, token })));
  const lead = t('draft.namedSecret', { count: named.length, name: named[0]?.name });
  return (
    <Callout tone="warn" lead={lead} text={t('draft.namedSecretChoice')}>
      <Button onPress={leaveOut}>{t('draft.leaveSecretOut', { count: named.length })}</Button>
    </Callout>
  );
}

function Items({ draft }: { draft: Draft }) {
  const { id, items } = draft;
  const { t } = useTranslation();
  const leaveOut = (token: string) => {
    // The button that has the focus is about to go.
    document.activeElement?.closest('form')?.querySelector('textarea')?.focus();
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
      {(!goesAsChanges(draft) || draft.contents?.isWholeForSome) && (
        <p className="muted small">{amountWords(t, draft)}</p>
      )}
    </div>
  );
}

function ChangesSwitch({ draft }: { draft: Draft }) {
  const { t } = useTranslation();
  const count = draft.contents?.changed;
  if (count === undefined) return null;
  const label = draft.to.length > 1 ? t('draft.option.changesForEach') : t('draft.option.changes', { count });
  return <Switch label={label} on={goesAsChanges(draft)} onChange={(changes) => change(draft, { changes })} />;
}

/** Each choice is offered only where it would make a difference, beside the files that it concerns. */
function Staying({ draft }: { draft: Draft }) {
  const { t } = useTranslation();
  const { stayed = [], obstacles, gitUnanswered } = draft.contents ?? {};
  return (
    <>
      {stayed.map((group) => (
        <StayedGroup key={group.why} draft={draft} group={group} />
      ))}
      {gitUnanswered && <p className="small">{t('draft.gitUnanswered')}</p>}
      {!!obstacles?.count && (
        <div className="stack tight">
          <Switch
            label={t('draft.option.skipUnsendable', { count: obstacles.count })}
            on={draft.skipUnsendable}
            onChange={(skipUnsendable) => change(draft, { skipUnsendable })}
          />
          <ul className="muted small">
            {obstacles.first.map(({ path, why }) => (
              <li key={path}>
                <code>{printableLine(path)}</code> {why && codeWords(t, 'omitted', why)}
              </li>
            ))}
          </ul>
        </div>
      )}
    </>
  );
}

function StayedGroup({ draft, group: { why, count, paths, consent } }: { draft: Draft; group: Stayed }) {
  const { t } = useTranslation();
  const goes = !!consent && !!draft[consent];
  const hint = [
    t(goes ? 'draft.goes' : 'draft.stays', { why: codeWords(t, 'omitted', why) }),
    paths.map(printableLine).join(', '),
    ...(count > paths.length ? [t('draft.more', { count: count - paths.length })] : []),
  ].join(' ');
  if (!consent) return <p className="muted small">{hint}</p>;
  const label = t(`draft.option.${consent}`, { count });
  return <Switch {...{ label, hint }} on={goes} onChange={(on) => change(draft, { [consent]: on })} />;
}
