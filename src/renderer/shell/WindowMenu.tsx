import { Menu as MenuIcon } from 'lucide-react';
import { useTranslation } from 'react-i18next';
import { act } from '../state/requests';
import { openSheet } from '../state/view';
import { Menu } from '../ui/Menu';
import { resetZoom, stepZoom } from './keys-zoom';

/** All that the tray's menu offers and the window otherwise lacks, since some desktops have no tray. */
export function WindowMenu() {
  const { t } = useTranslation();
  const items = [
    { label: t('settings.title'), run: () => openSheet({ kind: 'settings', tab: 'general' }) },
    { label: t('keys.title'), run: () => openSheet({ kind: 'keys' }) },
    { label: t('keys.zoomIn'), run: () => stepZoom(1) },
    { label: t('keys.zoomOut'), run: () => stepZoom(-1) },
    { label: t('keys.actualSize'), run: resetZoom },
    { label: t('about.title'), run: () => openSheet({ kind: 'about' }) },
    { label: t('tray.quit'), run: () => act('quit') },
  ];
  return (
    <Menu className="button icon" aria-label={t('menu.label')} title={t('menu.label')} items={items}>
      <MenuIcon />
    </Menu>
  );
}
