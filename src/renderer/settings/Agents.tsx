import { useState } from 'react';
import { useTranslation } from 'react-i18next';
import type { Settings } from '../../core/settings/schema';
import type { AgentStatus } from '../../core/integrations/agents/known';
import type { AgentName } from '../../core/settings/agents';
import { problemWords } from '../../locales/phrases';
import { useClock } from '../state/clock';
import { tell } from '../state/notices';
import { act, useAnswer } from '../state/requests';
import { Button } from '../ui/Button';
import { Caption, Switch } from '../ui/fields';
import { Telegram } from './Telegram';

export function Agents({ settings }: { settings: Settings }) {
  const { t } = useTranslation();
  // What an install answers says more than the list does, since it also has the agent try the connection.
  const [changed, setChanged] = useState<Partial<Record<AgentName, AgentStatus>>>({});
  const agents = (useAnswer('agents', [], useClock(3000)).value?.agents ?? []).map(
    (each) => changed[each.agent] ?? each,
  );
  const change = async (request: 'installAgent' | 'uninstallAgent', { agent, title }: AgentStatus) => {
    const status = (await act(request, { agent }))?.value;
    if (!status) return;
    setChanged((before) => ({ ...before, [agent]: status }));
    if (!status.problem) tell({ tone: 'good', text: t('agents.restart', { title }) });
  };
  const hintOf = ({ problem, state, found }: AgentStatus) =>
    problem
      ? Object.values(problemWords(t, problem)).join(' ')
      : t(`agents.state.${state === 'absent' && !found ? 'missing' : state}`);
  return (
    <>
      <section className="stack">
        <Caption label={t('agents.title')} hint={t('agents.hint')} />
        <div className="rows">
          {agents.map((each) => (
            <div key={each.agent} className="row" role="group" aria-label={each.title}>
              <Caption label={each.title} hint={hintOf(each)} />
              {(each.state === 'absent' ? each.found : each.state !== 'installed') && (
                <Button onPress={() => change('installAgent', each)}>
                  {t(each.state === 'outdated' ? 'agents.update' : 'agents.install')}
                </Button>
              )}
              {each.state !== 'absent' && (
                <Button onPress={() => change('uninstallAgent', each)}>{t('common.remove')}</Button>
              )}
            </div>
          ))}
          <Switch
            label={t('agents.credentials')}
            hint={t('agents.credentialsHint')}
            on={settings.allowCredentials}
            onChange={(allowCredentials) => act('configure', { allowCredentials })}
          />
        </div>
      </section>
      <Telegram />
    </>
  );
}
