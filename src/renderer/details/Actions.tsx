import type { TFunction } from 'i18next';
import { Ellipsis } from 'lucide-react';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { Transfer } from '../../core/store/transfer';
import { type Action, type Means, type Offers, offersFor } from '../card/offers';
import { perform } from '../card/perform';
import { isReview } from '../state/selection';
import { Button } from '../ui/Button';
import { Menu } from '../ui/Menu';

function labelOf(t: TFunction, transfer: Transfer, action: Action): string {
  // Plain files were never verified, so they can't be verified again.
  if (action === 'verify' && transfer.plain) return t('plain.check');
  return t(action === 'delete' && isReview(transfer) ? 'action.deleteReview' : `action.${action}`);
}

export const menuItems = (t: TFunction, transfer: Transfer, actions: Action[]) =>
  actions.map((action) => ({ label: labelOf(t, transfer, action), run: () => perform(t, action, transfer) }));

/** Only these are urged on the person. */
const MAY_LEAD: Action[] = ['open', 'markRead', 'tryNow', 'retry'];

interface ButtonsProps extends Pick<Offers, 'start' | 'end'> {
  transfer: Transfer;
  /** One of `children` matters more than the transfer's own actions. */
  isLed: boolean;
  children?: ReactNode;
  menu?: ReactNode;
}

export function ActionButtons({ transfer, start, end, isLed, children, menu }: ButtonsProps) {
  const { t } = useTranslation();
  const leading = isLed ? undefined : start.find((action) => MAY_LEAD.includes(action));
  const button = (action: Action) => (
    <Button key={action} look={action === leading ? 'primary' : undefined} onPress={() => perform(t, action, transfer)}>
      {labelOf(t, transfer, action)}
    </Button>
  );
  return (
    <div className="actions row wrap">
      {children}
      {start.map(button)}
      <div className="row end">
        {end.map(button)}
        {menu}
      </div>
    </div>
  );
}

/** All that a lone transfer offers. */
export function Actions({ means, ...props }: Pick<ButtonsProps, 'transfer' | 'isLed' | 'children'> & { means: Means }) {
  const { t } = useTranslation();
  const { start, end, menu } = offersFor(props.transfer, means);
  const more = (
    <Menu className="button icon" aria-label={t('action.more')} items={menuItems(t, props.transfer, menu)}>
      <Ellipsis />
    </Menu>
  );
  return <ActionButtons {...props} {...{ start, end }} menu={more} />;
}
