import { useTranslation } from 'react-i18next';
import { printableLine } from '../../core/text/printable';
import { copyText } from '../card/perform';
import { act } from '../state/requests';
import type { Peer } from '../state/status';
import { Button } from '../ui/Button';
import { Form, TextField } from '../ui/fields';
import { readPairingLine } from './pairing-line';

/** Whether a direct peer waits for the person: to add this side over there, or to confirm a fingerprint. */
export const needsPairing = ({ via, fingerprint, toAddUs, problem }: Peer) =>
  via === 'direct' && (!fingerprint || !!toAddUs || problem?.code === 'direct-wrong-key');

/** Both halves of pairing with a direct peer: the line for the other side, and its fingerprint for this one. */
export function DirectPairing({ peer }: { peer: Peer }) {
  const { t } = useTranslation();
  const { name, toAddUs, fingerprint, shownFingerprint } = peer;
  const words = { name, node: printableLine(peer.node) };
  const isChanged = peer.problem?.code === 'direct-wrong-key';
  const pin = (given: string) => act(fingerprint ? 'pairPeer' : 'addPeer', { name, fingerprint: given });
  /** The other side's whole line will do too. It gives that side's name and port, which were a guess or may have changed. */
  function pinTyped(typed: string) {
    const line = readPairingLine(typed);
    if (!line) return pin(typed);
    if (fingerprint)
      return act('pairPeer', { name, fingerprint: line.fingerprint, line: { name: line.name, port: line.port } });
    return act('addPeer', { ...line, node: peer.node, addedAs: name });
  }
  const lead = t(isChanged ? 'direct.changed' : 'direct.lead', words);
  return (
    <section className="callout direct stack" data-tone={isChanged ? 'warn' : 'info'} aria-label={lead}>
      <p>
        <strong>{lead}</strong> {t(isChanged ? 'direct.changedText' : 'direct.text', words)}
      </p>
      {toAddUs && <Copyable label={t('direct.runThere', words)} text={toAddUs} />}
      {shownFingerprint && (!fingerprint || isChanged) && (
        <div className="stack tight">
          <p className="label">{t('direct.compare', words)}</p>
          <div className="row">
            <code className="grow">{shownFingerprint}</code>
            <Button look="primary" onPress={() => pin(shownFingerprint)}>
              {t('direct.same')}
            </Button>
          </div>
        </div>
      )}
      {(!fingerprint || isChanged) && (
        <Form className="row bottom" onSubmit={(field) => pinTyped(field('fingerprint'))}>
          <TextField
            name="fingerprint"
            label={t(shownFingerprint ? 'direct.orPaste' : 'direct.paste', words)}
            required
            spellCheck={false}
          />
          <Button type="submit">{t('direct.confirm')}</Button>
        </Form>
      )}
    </section>
  );
}

function Copyable({ label, text }: { label: string; text: string }) {
  const { t } = useTranslation();
  return (
    <div className="stack tight" role="group" aria-label={label}>
      <p className="label">{label}</p>
      <div className="row">
        <code className="grow">{text}</code>
        <Button onPress={() => copyText(t, text)}>{t('action.copy')}</Button>
      </div>
    </div>
  );
}
