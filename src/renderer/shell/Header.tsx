import { ChevronDown } from 'lucide-react';
import { useTranslation } from 'react-i18next';
import { isOverdue } from '../../core/text/format';
import { absenceWords, peerWords } from '../../locales/phrases';
import { act } from '../state/requests';
import { type Peer, useStatus } from '../state/status';
import { openSheet, useView } from '../state/view';
import { Button } from '../ui/Button';
import { Menu } from '../ui/Menu';
import { WindowMenu } from './WindowMenu';

const managePeers = () => openSheet({ kind: 'settings', tab: 'peers' });

export function PresenceDot({ peer: { online, pairing } }: { peer: Peer }) {
  return <span className="dot presence" data-tone={!online ? 'plain' : pairing === 'waiting' ? 'warn' : 'good'} />;
}

export function PeerStatus({ peer }: { peer: Peer }) {
  const { t } = useTranslation();
  return (
    <>
      <PresenceDot peer={peer} />
      <span>
        <strong>{peer.name}</strong> <span className="muted">{peerWords(t, peer)}</span>
      </span>
    </>
  );
}

/** A peer takes drops, and its menu has the other ways to send to it. */
function PeerChip({ peer }: { peer: Peer }) {
  const { t } = useTranslation();
  const { id: to, name, isDefault, online, pairing, waiting } = peer;
  const isAimedAt = useView((view) => view.dropping?.on === to);
  const isWorking = useStatus(({ recent }) =>
    recent.some(
      ({ peerId, direction, run }) =>
        peerId === to && direction === 'out' && run?.state === 'working' && !isOverdue(run),
    ),
  );
  const remarks = [
    isWorking && t('run.peerWorking'),
    online ? pairing === 'waiting' && t('peers.waiting') : absenceWords(t, peer),
    !online && waiting > 0 && t('peers.queued', { count: waiting }),
  ].filter(Boolean);
  const items = [
    { label: t('send.files'), run: () => act('pickForDraft', { what: 'files', to }) },
    { label: t('send.folder'), run: () => act('pickForDraft', { what: 'folder', to }) },
    { label: t('send.note'), run: () => act('draftNote', { to }) },
    ...(pairing === 'done' ? [{ label: `${t('get.title')}…`, run: () => openSheet({ kind: 'get', peerId: to }) }] : []),
    ...(isDefault
      ? []
      : [{ label: t('peers.makeDefault'), run: () => act('updatePeer', { name, makeDefault: true }) }]),
    { label: t('peers.manage'), run: managePeers },
  ];
  return (
    <Menu
      className="chip"
      data-peer={to}
      data-default={isDefault}
      data-aimed={isAimedAt}
      title={`${name} ${peerWords(t, peer)}`}
      items={items}
    >
      <PresenceDot peer={peer} />
      <span className="one-line">{name}</span>
      {isDefault && <span className="unseen">{t('peers.isDefault')}</span>}
      {online && <span className="unseen">{t('peers.online')}</span>}
      {remarks.length > 0 && <span className="muted one-line">{remarks.join(' · ')}</span>}
    </Menu>
  );
}

export function Header() {
  const { t } = useTranslation();
  const peers = useStatus((status) => status.peers);
  const otherSends = [
    { label: t('send.folder'), run: () => act('pickForDraft', { what: 'folder' }) },
    { label: t('send.note'), run: () => act('draftNote', {}) },
  ];
  return (
    <header className="header">
      <h1>Waybill</h1>
      <div className="header-peers row wrap" role="group" aria-label={t('settings.tab.peers')}>
        {peers.map((peer) => (
          <PeerChip key={peer.id} peer={peer} />
        ))}
        {peers.length === 0 && <Button onPress={managePeers}>{t('peers.add')}</Button>}
      </div>
      <div className="header-actions row">
        {peers.some(({ pairing }) => pairing === 'done') && (
          <Button onPress={() => openSheet({ kind: 'get' })}>{t('get.title')}…</Button>
        )}
        {peers.length > 0 && (
          <div className="split row">
            <Button look="primary" onPress={() => act('pickForDraft', { what: 'files' })}>
              {t('send.files')}
            </Button>
            <Menu className="button primary icon" aria-label={t('send.other')} items={otherSends}>
              <ChevronDown />
            </Menu>
          </div>
        )}
        <WindowMenu />
      </div>
    </header>
  );
}
