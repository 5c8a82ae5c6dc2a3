import { useState } from 'react';
import { useTranslation } from 'react-i18next';
import { DirectPairing, needsPairing } from '../setup/DirectPairing';
import { NameField, typedName } from '../setup/NameField';
import { PeerPicker, useSurvey } from '../setup/PeerPicker';
import { PeerStatus } from '../shell/Header';
import { tell } from '../state/notices';
import { act } from '../state/requests';
import { type Peer, useStatus } from '../state/status';
import { Button } from '../ui/Button';
import { Callout } from '../ui/Callout';
import { Form, Switch, TextField } from '../ui/fields';
import { ArrivalRuleForm } from './ArrivalRuleForm';
import { Shares } from './Shares';

export function Peers() {
  const { t } = useTranslation();
  const peers = useStatus((status) => status.peers);
  const [adding, setAdding] = useState(peers.length === 0);
  if (adding) return <AddPeer onDone={() => setAdding(false)} />;
  return (
    <div className="stack">
      {peers.map((peer) => (
        <PeerEntry key={peer.id} peer={peer} />
      ))}
      <div className="row">
        <Button onPress={() => setAdding(true)}>{t('peers.add')}</Button>
      </div>
    </div>
  );
}

function AddPeer({ onDone }: { onDone: () => void }) {
  const { t } = useTranslation();
  const survey = useSurvey();
  return (
    survey && (
      <PeerPicker survey={survey} onAdded={onDone}>
        <Button onPress={onDone}>{t('common.cancel')}</Button>
      </PeerPicker>
    )
  );
}

function PeerEntry({ peer }: { peer: Peer }) {
  const { t } = useTranslation();
  const { name } = peer;
  const isPlain = peer.via === 'plain';
  const [editing, setEditing] = useState(false);
  const [removing, setRemoving] = useState(false);
  return (
    <div className="rows" role="group" aria-label={name}>
      <div className="row">
        <PeerStatus peer={peer} />
        {peer.isDefault && (
          <span className="badge" data-tone="info">
            {t('peers.default')}
          </span>
        )}
        <span className="grow" />
        <Button aria-expanded={editing} onPress={() => setEditing(!editing)}>
          {t('peers.edit')}
        </Button>
      </div>
      {needsPairing(peer) && <DirectPairing peer={peer} />}
      {editing && (
        <>
          <Names peer={peer} />
          {!isPlain && <Shares peer={peer} />}
          {!isPlain && <ArrivalRuleForm peer={peer} />}
          {!isPlain && (
            <Switch
              label={t('peers.autoReview')}
              hint={t('peers.autoReviewHint')}
              on={!!peer.autoReview}
              onChange={(autoReview) => act('updatePeer', { name, autoReview })}
            />
          )}
          <div className="row wrap">
            {!peer.isDefault && (
              <Button onPress={() => act('updatePeer', { name, makeDefault: true })}>{t('peers.makeDefault')}</Button>
            )}
            <Button onPress={() => act('pairPeer', { name })}>
              {t(isPlain ? 'plain.pair' : 'fixAction.pairPeer')}
            </Button>
            <span className="grow" />
            <Button aria-expanded={removing} onPress={() => setRemoving(!removing)}>
              {t('peers.remove')}
            </Button>
          </div>
          {removing && <Removal peer={peer} />}
        </>
      )}
    </div>
  );
}

const bringIntoView = (element: HTMLElement | null) => {
  element?.scrollIntoView({ block: 'nearest' });
};

/** Pairing can't be got back by an Undo, so this says first what will be lost. */
function Removal({ peer: { name, waiting } }: { peer: Peer }) {
  const { t } = useTranslation();
  const remove = async () => {
    if (await act('removePeer', { name })) document.querySelector<HTMLElement>('dialog [aria-pressed=true]')?.focus();
  };
  return (
    <div role="alert" ref={bringIntoView}>
      <Callout
        tone="warn"
        lead={waiting > 0 ? t('peers.removal.cancels', { count: waiting, name }) : t('peers.removal.nothing', { name })}
        text={t('peers.removal.text')}
      >
        <Button onPress={remove}>{t('peers.removal.confirm', { name })}</Button>
      </Callout>
    </div>
  );
}

function Names({ peer: { name, aliases } }: { peer: Peer }) {
  const { t } = useTranslation();
  const save = async (field: (name: string) => string) => {
    const changes = {
      rename: typedName(field('name')),
      aliases: field('aliases')
        .split(/\s*,\s*/)
        .filter(Boolean),
    };
    if (await act('updatePeer', { name, ...changes })) tell({ tone: 'good', text: t('common.saved') });
  };
  return (
    <Form className="row bottom" onSubmit={save}>
      <NameField label={t('peers.name')} defaultValue={name} />
      <TextField
        name="aliases"
        label={t('peers.aliases')}
        placeholder={t('peers.aliasesHint')}
        defaultValue={aliases.join(', ')}
      />
      <Button type="submit">{t('common.save')}</Button>
    </Form>
  );
}
