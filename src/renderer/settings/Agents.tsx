import { useState } from 'react';
import { useTranslation } from 'react-i18next';
import type { AgentStatus } from '../../core/integrations/agents/known';
import { problemWords } from '../../locales/phrases';
import { tell } from '../state/notices';
import { act, useAnswer } from '../state/requests';
import { Button } from '../ui/Button';
import { Caption, Switch } from '../ui/fields';
import type { PageProps } from './SettingsSheet';
import { Telegram } from './Telegram';

export function Agents({ settings }: PageProps) {
  const { t } = useTranslation();
  const [changes, setChanges] = useState(0);
  const agents = useAnswer('agents', [], changes).value?.agents ?? [];
  const change = async (request: 'installAgent' | 'uninstallAgent', { agent, title }: AgentStatus) => {
    if (await act(request, { agent })) tell({ tone: 'good', text: t('agents.restart', { title }) });
    setChanges((count) => count + 1);
  };
  const hintOf = ({ problem, state, found }: AgentStatus) =>
    problem ? problemWords(t, problem).message : t(`agents.state.${state === 'absent' && !found ? 'missing' : state}`);
  return (
    <>
      <section className="stack">
        <Caption label={t('agents.title')} hint={t('agents.hint')} />
        <div className="rows">
          {agents.map((each) => (
            <div key={each.agent} className="row" role="group" aria-label={each.title}>
              <Caption label={each.title} hint={hintOf(each)} />
              {each.state !== 'installed' && (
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
