import { useTranslation } from 'react-i18next';
import { partyWords } from '../../locales/phrases';
import { DirectPairing, needsPairing } from '../setup/DirectPairing';
import { act } from '../state/requests';
import { useStatus } from '../state/status';
import { follow } from '../state/view';
import { Button } from '../ui/Button';
import { Callout, ProblemCallout } from '../ui/Callout';

/** Codex's approvals, pairing requests and whatever `doctor` finds. Each goes away by itself once it is fixed. */
export function Attention({ except }: { except?: string }) {
  const { t } = useTranslation();
  const requests = useStatus((status) => status.requests);
  const problems = useStatus((status) => status.problems);
  const peers = useStatus((status) => status.peers);
  const approvals = useStatus((status) => status.approvals);
  return (
    <div className="attention stack" aria-live="polite">
      {approvals.map((id) => (
        <Callout key={id} tone="warn" lead={t('news.codex.asking')}>
          <Button onPress={() => follow({ to: 'card', id })}>{t('codex.show')}</Button>
        </Callout>
      ))}
      {peers.filter(needsPairing).map((peer) => (
        <DirectPairing key={peer.id} peer={peer} />
      ))}
      {requests.map(({ name, node, kind, knownAs }) => (
        <Callout
          key={`${name} ${node}`}
          tone={kind === 'new' ? 'info' : 'warn'}
          lead={t(`request.${kind}.lead`, { name, node, knownAs, who: partyWords(t, name, node) })}
          text={t(`request.${kind}.text`)}
        >
          <Button look="primary" onPress={() => act('acceptRequest', { name, node })}>
            {t(`request.${kind}.accept`, { name })}
          </Button>
          <Button onPress={() => act('ignoreRequest', { name, node })}>{t('request.ignore')}</Button>
        </Callout>
      ))}
      {problems
        .filter(({ code }) => code !== except)
        .map(({ mend, ...problem }) => (
          <ProblemCallout key={problem.message} problem={problem}>
            {mend && (
              <Button onPress={() => act('fixProblem', { code: problem.code, params: problem.params })}>
                {t(`fixAction.${mend.operation}`, { replace: mend.input })}
              </Button>
            )}
          </ProblemCallout>
        ))}
    </div>
  );
}
