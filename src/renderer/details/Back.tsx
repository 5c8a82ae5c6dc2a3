import { ArrowLeft } from 'lucide-react';
import { useTranslation } from 'react-i18next';
import { useSelection } from '../state/selection';
import { Button } from '../ui/Button';

/** Shown only in a window too narrow for the list and the pane together. */
export function Back() {
  const { t } = useTranslation();
  return (
    <span className="back">
      <Button look="quiet icon" aria-label={t('pane.back')} onPress={() => useSelection.setState({ side: 'list' })}>
        <ArrowLeft />
      </Button>
    </span>
  );
}
