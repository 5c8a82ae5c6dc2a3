import './shell.css';
import { useState } from 'react';
import { useTranslation } from 'react-i18next';
import { DraftSheet } from '../compose/DraftSheet';
import { Inbox } from '../inbox/Inbox';
import { VerdictSheet } from '../review/VerdictSheet';
import { AboutSheet } from '../settings/AboutSheet';
import { SettingsSheet } from '../settings/SettingsSheet';
import { Welcome } from '../setup/Welcome';
import { GetSheet } from '../shares/GetSheet';
import { act } from '../state/requests';
import { useStatus } from '../state/status';
import { type Sheet, useView } from '../state/view';
import { Button } from '../ui/Button';
import { ProblemCallout } from '../ui/Callout';
import { Header } from './Header';
import { KeysSheet } from './KeysSheet';
import { NoticeBar } from './NoticeBar';

export function App() {
  const loaded = useStatus((status) => status.loaded);
  const trial = useStatus((status) => status.trial);
  // Entering or leaving the trial starts every screen afresh.
  return loaded ? <Screens key={String(trial)} /> : <WhyNotLoaded />;
}

function WhyNotLoaded() {
  const { t } = useTranslation();
  const problem = useStatus((status) => status.wait ?? status.problems[0]);
  return (
    problem && (
      <main className="shell unloaded">
        <ProblemCallout problem={problem}>
          <Button onPress={() => act('quit')}>{t('tray.quit')}</Button>
        </ProblemCallout>
      </main>
    )
  );
}

function Screens() {
  const [welcoming, setWelcoming] = useState(() => {
    const { peers, recent, trial } = useStatus.getState();
    return peers.length === 0 && recent.length === 0 && !trial;
  });
  const sheet = useView((view) => view.sheet);
  return (
    <div className="shell">
      {welcoming ? (
        <Welcome onDone={() => setWelcoming(false)} />
      ) : (
        <>
          <Header />
          <Inbox />
        </>
      )}
      {sheet ? <OpenSheet sheet={sheet} /> : <NoticeBar />}
      {sheet?.kind !== 'draft' && <DropVeil />}
    </div>
  );
}

/** Says where the files would go. It leaves the header clear, since each peer there takes drops too. */
function DropVeil() {
  const { t } = useTranslation();
  const peers = useStatus((status) => status.peers);
  const isDropping = useView((view) => !!view.dropping);
  const aimedAt = useView((view) => view.dropping?.on);
  const asReply = useView((view) => view.dropping?.asReply);
  const peer = peers.find(({ id }) => id === aimedAt) ?? peers[0];
  return (
    isDropping &&
    peer && (
      <div className="drop-veil" data-aimed={!asReply}>
        <strong>{t('send.dropNow', { peer: peer.name })}</strong>
        {peers.length > 1 && <p>{t('send.dropOnPeer')}</p>}
      </div>
    )
  );
}

function OpenSheet({ sheet }: { sheet: Sheet }) {
  switch (sheet.kind) {
    case 'settings':
      return <SettingsSheet tab={sheet.tab} />;
    case 'get':
      return <GetSheet peerId={sheet.peerId} />;
    case 'keys':
      return <KeysSheet />;
    case 'about':
      return <AboutSheet />;
    case 'verdict':
      return <VerdictSheet id={sheet.id} />;
    case 'draft':
      return <DraftSheet key={sheet.id} id={sheet.id} />;
  }
}
