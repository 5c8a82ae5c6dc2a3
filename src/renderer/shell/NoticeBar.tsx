import { X } from 'lucide-react';
import { useTranslation } from 'react-i18next';
import { dismissNotice, takeOffer, useNotice } from '../state/notices';
import { Button } from '../ui/Button';
import { Callout, ProblemCallout } from '../ui/Callout';

export function NoticeBar() {
  const { t } = useTranslation();
  const { notice } = useNotice();
  const buttons = (
    <>
      {notice?.action && <Button onPress={takeOffer}>{notice.action.label}</Button>}
      <Button look="quiet icon" aria-label={t('common.dismiss')} onPress={dismissNotice}>
        <X />
      </Button>
    </>
  );
  return (
    <div className="notice-bar" role="status">
      {notice?.tone === 'bad' && <ProblemCallout problem={notice.problem}>{buttons}</ProblemCallout>}
      {notice && notice.tone !== 'bad' && (
        <Callout tone={notice.tone} lead={notice.text}>
          {buttons}
        </Callout>
      )}
    </div>
  );
}
