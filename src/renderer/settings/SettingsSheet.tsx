import { useTranslation } from 'react-i18next';
import { useStatus } from '../state/status';
import { openSheet, type SettingsTab } from '../state/view';
import { Sheet } from '../ui/Sheet';
import { Tabs } from '../ui/Tabs';
import { Agents } from './Agents';
import { Folders } from './Folders';
import { General } from './General';
import { Peers } from './Peers';
import { Storage } from './Storage';

const PAGES = { general: General, peers: Peers, folders: Folders, storage: Storage, agents: Agents };

export function SettingsSheet({ tab }: { tab: SettingsTab }) {
  const { t } = useTranslation();
  const settings = useStatus((status) => status.setup?.settings);
  const trial = useStatus((status) => status.trial);
  // An agent's set-up would outlast the trial, and what came from a real peer or folder would be erased with it.
  const tabs: SettingsTab[] = trial ? ['general'] : (Object.keys(PAGES) as SettingsTab[]);
  const Page = PAGES[trial ? 'general' : tab];
  return (
    <Sheet title={t('settings.title')}>
      <Tabs
        label={t('settings.title')}
        tabs={tabs}
        chosen={trial ? 'general' : tab}
        onChoose={(chosen) => openSheet({ kind: 'settings', tab: chosen })}
      >
        {(each) => t(`settings.tab.${each}`)}
      </Tabs>
      {settings ? <Page settings={settings} /> : <p className="muted">{t('settings.notSetUp')}</p>}
    </Sheet>
  );
}
