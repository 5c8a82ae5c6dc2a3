import './setup.css';
import { useState } from 'react';
import { useTranslation } from 'react-i18next';
import { Attention } from '../shell/Attention';
import { PeerStatus } from '../shell/Header';
import { WindowMenu } from '../shell/WindowMenu';
import { act } from '../state/requests';
import { type Peer, useDefaultPeer, useStatus } from '../state/status';
import { Button } from '../ui/Button';
import { Callout, ProblemCallout } from '../ui/Callout';
import { Form, Switch } from '../ui/fields';
import { needsPairing } from './DirectPairing';
import { NameField, typedName } from './NameField';
import { PeerPicker, type Survey, useSurvey } from './PeerPicker';

const STEPS = ['name', 'peer', 'pair'] as const;

/** First run: name this side, choose the default peer, and see the pairing complete. */
export function Welcome({ onDone }: { onDone: () => void }) {
  const { t } = useTranslation();
  const survey = useSurvey();
  const name = useStatus((status) => status.setup?.settings.name);
  const peer = useDefaultPeer();
  const [renaming, setRenaming] = useState(false);
  const step = !name || renaming ? 'name' : peer ? 'pair' : 'peer';
  return (
    <main className="welcome">
      <div className="welcome-menu">
        <WindowMenu />
      </div>
      <div className="stack loose">
        <div className="welcome-head stack tight">
          <img src="app.png" alt="" />
          <h1>{t('welcome.title')}</h1>
          <p className="muted">{t('welcome.tagline')}</p>
        </div>
        <div className="welcome-card stack loose">
          <ol className="welcome-steps small">
            {STEPS.map((each, index) => (
              <li key={each} aria-current={each === step && 'step'} data-reached={index <= STEPS.indexOf(step)}>
                {t(`welcome.step.${each}`)}
              </li>
            ))}
          </ol>
          <Attention except="pairing-waiting" />
          {step !== 'pair' && !survey && <p className="muted">{t('welcome.looking')}</p>}
          {step === 'name' && survey && <NameStep survey={survey} name={name} onNamed={() => setRenaming(false)} />}
          {step === 'peer' && survey && (
            <PeerPicker survey={survey}>
              <Button onPress={() => setRenaming(true)}>{t('common.back')}</Button>
            </PeerPicker>
          )}
          {step === 'pair' && peer && name && <PairStep peer={peer} name={name} onDone={onDone} />}
        </div>
        {step !== 'pair' && (
          <p className="welcome-head muted">
            {t('trial.question')} <Button onPress={() => act('startTrial')}>{t('trial.start')}</Button>
          </p>
        )}
      </div>
    </main>
  );
}

function NameStep({ survey, name, onNamed }: { survey: Survey; name?: string; onNamed: () => void }) {
  const { t } = useTranslation();
  const { self, problem, suggestedName } = survey;
  const save = async (typed: string) => (await act('init', { name: typedName(typed) })) && onNamed();
  return (
    <Form className="stack loose" onSubmit={(field) => save(field('name'))}>
      {problem ? (
        <div className="stack tight">
          <ProblemCallout problem={problem} />
          <p className="muted small">{t('welcome.withoutTailscale')}</p>
        </div>
      ) : (
        <Callout tone="good" lead={t('welcome.found')} text={t('welcome.foundAs', { node: self?.node })} />
      )}
      <NameField
        autoFocus
        label={t('welcome.name')}
        hint={t('welcome.nameHint')}
        defaultValue={name ?? suggestedName}
      />
      <div className="row end">
        <Button look="primary" type="submit">
          {t('common.continue')}
        </Button>
      </div>
    </Form>
  );
}

function PairStep({ peer, name, onDone }: { peer: Peer; name: string; onDone: () => void }) {
  const { t } = useTranslation();
  const paired = peer.pairing !== 'waiting';
  const settings = useStatus((status) => status.setup?.settings);
  const words = ({ done: 'welcome.paired', waiting: 'welcome.waiting', none: 'plain.added' } as const)[peer.pairing];
  return (
    <>
      <div className="row">
        <PeerStatus peer={peer} />
      </div>
      <div role="status" hidden={needsPairing(peer)}>
        <Callout
          tone={paired ? 'good' : 'info'}
          lead={t(`${words}.lead`, { peer: peer.name })}
          text={t(`${words}.text`, { peer: peer.name, name })}
        />
      </div>
      {(['startAtLogin', 'collectPlain'] as const).map((each) => (
        <Switch
          key={each}
          label={t(`settings.${each}`)}
          hint={t(`settings.${each}Hint`)}
          on={!!settings?.[each]}
          onChange={(on) => act('configure', { [each]: on })}
        />
      ))}
      <div className="row end">
        {!paired && <Button onPress={() => act('removePeer', { name: peer.name })}>{t('common.back')}</Button>}
        <Button look={paired ? 'primary' : undefined} onPress={onDone}>
          {t('tray.openInbox')}
        </Button>
      </div>
    </>
  );
}
