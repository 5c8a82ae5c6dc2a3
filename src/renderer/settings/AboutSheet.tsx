import '../setup/setup.css';
import { useTranslation } from 'react-i18next';
import { useAnswer } from '../state/requests';
import { Sheet } from '../ui/Sheet';

export function AboutSheet() {
  const { t } = useTranslation();
  const about = useAnswer('about', []).value;
  return (
    <Sheet title={t('about.title')}>
      <div className="welcome-head stack tight">
        <img src="app.png" alt="" />
        <strong>Waybill</strong>
        <p>{about && t('about.version', { version: about.version })}</p>
        <p className="muted small">{about && t('about.builtOn', { electron: about.electron })}</p>
      </div>
      <div className="welcome-head stack tight">
        <p>{t('welcome.tagline')}</p>
        <p className="muted small">{t('about.staysOn')}</p>
      </div>
    </Sheet>
  );
}
