import './shares.css';
import { ChevronRight } from 'lucide-react';
import { Fragment, useState } from 'react';
import { useTranslation } from 'react-i18next';
import { printableLine } from '../../core/text/printable';
import { type Peer, useStatus } from '../state/status';
import { Choice } from '../ui/fields';
import { Sheet } from '../ui/Sheet';
import { Listing } from './Listing';

/** Browses what a peer shares with this side. */
export function GetSheet({ peerId }: { peerId?: string }) {
  const { t } = useTranslation();
  const peers = useStatus((status) => status.peers).filter(({ via }) => via !== 'plain');
  const [chosenId, choose] = useState(peerId);
  const peer = peers.find(({ id }) => id === chosenId) ?? peers[0];
  return (
    <Sheet title={t('get.title')}>
      <div className="stack">
        {peer && peers.length > 1 && (
          <label className="row">
            <span className="label">{t('get.from')}</span>
            <Choice
              options={peers.map(({ id }) => id)}
              labelOf={(each) => peers.find(({ id }) => id === each)?.name ?? ''}
              value={peer.id}
              onChange={choose}
            />
          </label>
        )}
        {peer ? <Browser key={peer.id} peer={peer} /> : <p className="muted">{t('get.noPeer')}</p>}
      </div>
    </Sheet>
  );
}

/** The button that was pressed has gone with the last listing, so the focus moves to the new folder's name. */
const takeFocus = (element: HTMLElement | null) => {
  if (document.activeElement === document.body) element?.focus();
};

function Browser({ peer }: { peer: Peer }) {
  const { t } = useTranslation();
  const [folder, setFolder] = useState<string[]>([]);
  const names = [t('get.all', { peer: peer.name }), ...folder.map(printableLine)];
  return (
    <>
      <nav className="crumbs row wrap" aria-label={t('get.path')}>
        {names.slice(0, -1).map((name, depth) => (
          <Fragment key={depth}>
            <button type="button" className="link" onClick={() => setFolder(folder.slice(0, depth))}>
              {name}
            </button>
            <ChevronRight />
          </Fragment>
        ))}
        <strong key={folder.length} ref={takeFocus} tabIndex={-1} aria-current="location">
          {names.at(-1)}
        </strong>
      </nav>
      <div className="shared-folder">
        {peer.online ? (
          <Listing key={folder.join('/')} {...{ peer, folder }} onEnter={(name) => setFolder([...folder, name])} />
        ) : (
          <p className="placeholder muted">{t('get.offline', { peer: peer.name })}</p>
        )}
      </div>
      <p className="muted small">{t('get.hint')}</p>
    </>
  );
}
