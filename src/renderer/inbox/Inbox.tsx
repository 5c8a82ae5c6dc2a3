import './inbox.css';
import { CheckCheck, MousePointerClick } from 'lucide-react';
import { type KeyboardEvent, useEffect, useMemo, useRef } from 'react';
import { useTranslation } from 'react-i18next';
import type { Means } from '../card/offers';
import { markAllRead } from '../card/reading';
import { Pane } from '../details/Pane';
import { Attention } from '../shell/Attention';
import { act, useAnswer } from '../state/requests';
import { closeContents, NOTHING_SELECTED, showTransfer, useSelection } from '../state/selection';
import { useDefaultPeer, useStatus } from '../state/status';
import { useView } from '../state/view';
import { Button } from '../ui/Button';
import { Callout } from '../ui/Callout';
import { ContextMenu } from '../ui/Menu';
import { Tabs } from '../ui/Tabs';
import { CardList } from './CardList';
import { useGuards } from './guards';
import { Many } from './Many';

const FILTERS = ['all', 'unread', 'sent', 'quarantine'] as const;

function useMeans(): Means {
  const setup = useStatus((status) => status.setup);
  const telegram = useStatus((status) => !!status.telegram);
  const codex = useAnswer('hasCodex', [], setup).value ?? false;
  const hasPeers = useStatus((status) => status.peers.length > 0);
  return useMemo(() => ({ telegram, codex, hasPeers }), [telegram, codex, hasPeers]);
}

/** Escape steps back: from the enlarged view, from the files that cover a conversation, and from the pane to the list. */
function stepBack({ key, currentTarget, nativeEvent }: KeyboardEvent<HTMLElement>) {
  if (key !== 'Escape' || nativeEvent.isComposing) return;
  if (useSelection.getState().enlarged) useSelection.setState({ enlarged: false });
  else if (currentTarget.querySelector('.cover')) closeContents();
  else {
    useSelection.setState({ side: 'list' });
    currentTarget.parentElement?.querySelector<HTMLElement>('.cards')?.focus();
  }
}

export function Inbox() {
  const { t } = useTranslation();
  const root = useRef<HTMLElement>(null);
  const means = useMeans();
  const trial = useStatus((status) => status.trial);
  const { filter, search, wanted } = useView();
  const { refs, cursor, side, enlarged } = useSelection();
  const [only] = refs.size === 1 ? refs : [];
  useGuards(root);
  useEffect(() => () => useSelection.setState(NOTHING_SELECTED), []);
  useEffect(() => {
    if (!wanted) return;
    useView.setState({ wanted: undefined });
    void showTransfer(wanted).then(() => root.current?.querySelector<HTMLElement>('.cards')?.focus());
  }, [wanted]);

  return (
    <main ref={root} className="inbox">
      <div className="banners stack">
        {trial && (
          <Callout tone="info" lead={t('trial.lead')} text={t('trial.text')}>
            <Button onPress={() => act('leaveTrial')}>{t('trial.leave')}</Button>
          </Callout>
        )}
        <Attention />
      </div>
      <div className="panes" data-side={only ? side : 'list'} data-enlarged={enlarged && !!only}>
        <div className="list" tabIndex={-1}>
          <Toolbar />
          <CardList filter={filter} search={search.trim()} means={means} />
        </div>
        <div className="pane" tabIndex={-1} onKeyDown={stepBack}>
          {only && <Pane key={cursor?.ref === only ? cursor.key : only} id={only} means={means} />}
          {refs.size > 1 && <Many refs={refs} means={means} />}
          {refs.size === 0 && <NothingChosen />}
        </div>
      </div>
      <ContextMenu />
    </main>
  );
}

function Toolbar() {
  const { t } = useTranslation();
  const counts = useStatus((status) => status.counts);
  const { filter, search } = useView();
  // Cards that are out of sight must not be acted on along with those in view.
  const narrowTo = (view: { filter: typeof filter } | { search: string }) => {
    useView.setState(view);
    if (useSelection.getState().refs.size > 1) useSelection.setState(NOTHING_SELECTED);
  };
  return (
    <div className="toolbar stack">
      <input
        type="search"
        aria-label={t('inbox.search')}
        placeholder={t('inbox.search')}
        value={search}
        onChange={(event) => narrowTo({ search: event.target.value })}
        onKeyDown={({ key }) => key === 'ArrowDown' && document.querySelector<HTMLElement>('.cards')?.focus()}
      />
      <div className="row">
        <Tabs label={t('inbox.show')} tabs={FILTERS} chosen={filter} onChoose={(tab) => narrowTo({ filter: tab })}>
          {(tab) => (
            <>
              {t(`inbox.filter.${tab}`)}
              {tab === 'unread' && counts.unread > 0 && <span data-tone="info"> {counts.unread}</span>}
              {tab === 'quarantine' && counts.quarantine > 0 && <span data-tone="bad"> {counts.quarantine}</span>}
            </>
          )}
        </Tabs>
        {counts.unread > 0 && filter !== 'quarantine' && (
          <Button
            look="quiet icon"
            aria-label={t('action.markAllRead')}
            title={t('action.markAllRead')}
            onPress={() => markAllRead(t)}
          >
            <CheckCheck />
          </Button>
        )}
      </div>
    </div>
  );
}

function NothingChosen() {
  const { t } = useTranslation();
  const peer = useDefaultPeer();
  const hasCards = useStatus((status) => status.recent.length > 0);
  if (!peer && !hasCards) return null;
  return (
    <div className="empty stack tight">
      <MousePointerClick />
      {hasCards && <h2>{t('pane.nothingChosen')}</h2>}
      {peer && <p className="muted">{t('pane.dropHint', { peer: peer.name })}</p>}
    </div>
  );
}
